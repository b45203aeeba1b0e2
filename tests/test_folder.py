import collections
import re
import shutil
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stand_ins import shared

from xunet import images
from xunet.data.sources import archive, folder, labels
from xunet.data.sources.splitting import people_of, split_by_subject
from xunet.errors import InputError

TABLE = """\
file,subject,gaze_pitch,gaze_yaw,head_pitch,head_yaw,split
img/a.png,zoë,-10.5,12.25,0,15,train
img/b.png,zoë,3,-20,5.5,-15,train
img/é.png,007,0.5,7,,,test
"""
DEGREES = [[[-10.5, 12.25], [0, 15]], [[3, -20], [5.5, -15]], [[0.5, 7], [0, 0]]]
PIXELS = np.random.default_rng(0).integers(0, 256, (3, 8, 8, 3), np.uint8)
seeded = settings(max_examples=50, deadline=None, derandomize=True)


@pytest.fixture
def root(tmp_path):
    for name, pixels in zip("abé", PIXELS, strict=True):
        images.write(tmp_path / "set" / "img" / f"{name}.png", pixels)
    (tmp_path / "set" / "labels.csv").write_bytes(TABLE.encode())
    return tmp_path / "set"


def read(path, table=None, note=lambda _: None, **options):
    if table is not None:
        (path / "labels.csv").write_bytes(table.encode())
    return list(folder.read(path, note=note, **options).examples)


def assert_clean(examples):
    frames, subjects, splits, *_ = zip(*examples, strict=True)
    pixels, angles, known = map(np.stack, zip(*(f[:3] for f in frames), strict=True))
    assert (subjects, splits) == (("zoë", "zoë", "007"), ("train", "train", "test"))
    np.testing.assert_array_equal(pixels, PIXELS)
    np.testing.assert_allclose(np.degrees(angles), DEGREES, atol=1e-5)
    np.testing.assert_array_equal(known, [[True, True], [True, True], [True, False]])


VARIANTS = {
    "clean": TABLE,
    "bom and crlf": "\ufeff" + TABLE.replace("\n", "\r\n"),
    "cr": TABLE.replace("\n", "\r"),
    "tabs": TABLE.replace(",", "\t"),
    "decimal comma": "sep=;\n" + re.sub(r"(\d)\.(\d)", r"\1,\2", TABLE.replace(",", ";")),
    "quoted decimal comma": re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', TABLE),
    "spaces": TABLE.replace(",", " , "),
    "title and empty rows": 'Lab "A, 2nd try\n\n' + TABLE.replace("\n", "\n,,,,,,\n\n"),
    "repeated header": TABLE.replace("img/b", TABLE.splitlines()[0] + "\nimg/b"),
    "headings": TABLE.replace("gaze_pitch", "Gaze Pitch (deg)").replace("file,", "FileName,"),
    "extra column": "".join(f"{i or 'headphones'},{r}\n" for i, r in enumerate(TABLE.splitlines())),
    "a note of two lines": TABLE.replace("split\n", "split,n\n").replace(
        "st\n", 'st,"a, c, d\nb.png"\n'
    ),
    "trailing separator": TABLE.replace("\n", ",\n"),
    "windows paths": TABLE.replace("img/", ".\\IMG\\").replace(".png", ".PNG"),
    "decomposed accents": TABLE.replace("é", "e\u0301").replace("ë", "e\u0308", 1),
    "typeset numbers": TABLE.replace("-20", "−20°").replace(",15,", ",+1.5E1,"),
    "split names": TABLE.replace("train", "Training").replace("test", "TEST"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_tables_as_people_save_them(root, variant):
    assert_clean(read(root, VARIANTS[variant]))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("12.25", "NaN", "line 2: gaze_yaw is 'NaN'"),
        ("5.5", "-inf", "line 3: head_pitch is '-inf'"),
        ("5.5", "1e999", "line 3: head_pitch is inf degrees"),
        ("5.5", "", "line 3: head_pitch is blank, but head_yaw is not"),
        ("-20", "340", "line 3: gaze_yaw is 340 degrees"),
        ("12.25", "12,25", "line 2 has 8 cells"),
        (",7,,,test\n", "", "line 4 has 3 cells"),
        ("007", "", "line 4: subject is blank"),
        ("007", "zoë", "line 4: subject 'zoë' is in test here, but in train on line 2"),
        ("007", "Zoë", "only in case"),
        ("007", "007\0", "control character"),
        ("test", "other", "line 4: split is 'other'"),
        ("b.png", "c.png", "line 3: there is no file 'img/c.png'"),
        ("b.png", "A.png", "line 3: 'img/A.png' is also on line 2"),
        ("img/b", "img/../../b", "leads out of the folder"),
        ("img/b", "/img/b", "is absolute"),
        ("img/b", "C:\\img\\b", "is absolute"),
        ("subject", "who", "no header"),
        ("head_yaw", "other", "no column head_yaw"),
        ("gaze_", "my_gaze_", "If 'my_gaze_pitch' is meant"),
        ("split", "Subject", "two columns for subject"),
        (TABLE, TABLE.splitlines()[0], "no lines below"),
    ],
)
def test_a_bad_table_is_refused_before_any_image_is_read(root, old, new, message):
    (root / "labels.csv").write_bytes(TABLE.replace(old, new).encode())
    with pytest.raises(InputError, match=re.escape(message)):
        folder.read(root, note=print)


@seeded
@given(st.integers(0, len(TABLE)), st.integers(0, 9), st.binary(max_size=4))
def test_any_edit_gives_labels_or_one_line(start, length, inserted):
    content = TABLE.encode()
    try:
        table = labels.parse(content[:start] + inserted + content[start + length :], "t", None, str)
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert np.isfinite(table.angles).all()


def test_radians_need_to_be_declared(root):
    table = "file,subject,gaze_pitch,gaze_yaw\nimg/a.png,a,0.25,-0.5\n"
    with pytest.raises(InputError, match=r"gaze_pitch .* looks like radians"):
        read(root, table)
    for units, scale in ("radians", 1), ("degrees", np.pi / 180):
        (example,) = read(root, table, units=units)
        np.testing.assert_allclose(example.frame.angles[0], [0.25 * scale, -0.5 * scale], 1e-6)
        assert example.frame.known.tolist() == [True, False]


def test_without_a_split_column_subjects_are_split(root):
    notes = []
    examples = read(root, re.sub(",[a-z]+\n", "\n", TABLE), note=notes.append)
    assert examples[0].split == examples[1].split != examples[2].split
    assert "gives no split" in notes[0]


@pytest.mark.parametrize("notes", [('"blurry', "", ""), ('"', '"', "")])
def test_a_stray_quote_drops_no_rows(root, notes):
    table = "".join(map("{},{}\n".format, TABLE.splitlines(), ("notes", *notes), strict=True))
    with pytest.raises(InputError, match="line 2 opens a quote"):
        read(root, table)


def test_ditto_marks_beside_the_file_drop_no_rows(root):
    with pytest.raises(InputError, match="line 2 opens a quote"):
        read(root, 'file,note,subject,gaze_pitch,gaze_yaw\nimg/a.png,",x,1,9\nimg/b.png,",x,5,9\n')


@pytest.mark.parametrize(
    "eyes",
    [
        ("{}L", "{}R"),
        ("{}_left", "{}_Right"),
        ("{} left eye", "{} right eye"),
        ("{} (left)", "{} (right)"),
    ],
)
@pytest.mark.parametrize("name", ["07", "a", "AB", "André", "Анна"])
def test_two_eyes_are_one_person(eyes, name):
    others = ["Paul", "Pete", "Peter", "PETE", "PETER", "L", "R", "JL", "JR"]
    people = people_of([*(eye.format(name) for eye in eyes), *others], {})
    assert list(people.values()) == [name, name, *others]


@pytest.mark.parametrize(
    "rows",
    [("aL,", "aR,", "b,"), ("aL,Ann", "aR,", "b,"), ("monday,Ann", "tuesday,ann", "friday,Ben")],
)
def test_a_person_stays_in_one_split(root, rows):
    lines = map("img/{}.png,{}\n".format, "abé", rows, strict=True)
    one, same, other = read(root, "file,subject,Person\n" + "".join(lines))
    assert one.person == same.person != other.person
    assert one.split == same.split != other.split


def test_a_person_in_two_splits_is_noted(root):
    notes = []
    read(root, "file,subject,split\nimg/a.png,aL,train\nimg/b.png,aR,test\n", notes.append)
    assert "one person in two splits" in notes[0]


def test_a_subject_is_one_person(root):
    with pytest.raises(InputError, match="line 3: subject 'a' is person 'ben' here"):
        read(root, "file,subject,person\nimg/a.png,a,ann\nimg/b.png,a,ben\n")


@seeded
@given(st.lists(st.text(max_size=3), min_size=1, max_size=40, unique=True))
def test_the_split_ignores_order_and_always_has_train(subjects):
    splits = split_by_subject(subjects)
    assert splits == split_by_subject(subjects[::-1] * 2)
    counts = collections.Counter(splits.values())
    assert counts["train"] >= len(subjects) / 2
    assert bool(counts["test"]) == (len(subjects) > 1)


@pytest.mark.parametrize("prefix", ["", "My set/", "a\\b\\"])
def test_zips(root, tmp_path, prefix):
    path = tmp_path / "set.zip"
    with zipfile.ZipFile(path, "w") as file:
        file.writestr("__MACOSX/._labels.csv", b"\0\5")
        file.writestr(f"{prefix}Labels.CSV", TABLE)
        for image in root.glob("img/*"):
            file.write(image, f"{prefix}img/{image.name}")
    assert_clean(read(path))
    whole = path.read_bytes()
    path.write_bytes(whole.replace(b"IDAT", b"IDAX"))
    with pytest.raises(InputError, match=r"a\.png is damaged"):
        read(path)
    path.write_bytes(whole[:-30])
    with pytest.raises(InputError, match="not a whole zip"):
        read(path)


def test_finding_the_table(root, tmp_path):
    assert_clean(read(root / "labels.csv"))
    assert_clean(read(tmp_path))
    with pytest.raises(InputError, match=r"has no labels\.csv"):
        read(root / "img")
    shutil.copytree(root, tmp_path / "other")
    with pytest.raises(InputError, match="holds both"):
        read(tmp_path)


def test_a_link_may_not_leave_the_folder(root, tmp_path):
    (root / "img/a.png").rename(tmp_path / "a.png")
    (root / "img/a.png").symlink_to(tmp_path / "a.png")
    with pytest.raises(InputError, match="inside the folder"):
        read(root)


def test_a_linked_folder_is_named_as_the_cause(root):
    (root / "img").rename(root / "real")
    (root / "img").symlink_to("real")
    with pytest.raises(InputError, match="img is a link to a folder"):
        read(root)


def test_images_are_cut_square_and_never_stretched(root):
    images.write(root / "img/a.png", np.pad(PIXELS[0], [(0, 0), (3, 3), (0, 0)]))
    notes = []
    assert_clean(read(root, note=notes.append))
    assert "central square" in notes[0]
    images.write(root / "img/b.png", PIXELS[1].repeat(2, 0).repeat(2, 1))
    with pytest.raises(InputError, match=r"b\.png is 16x16.*--size"):
        read(root)
    assert_clean(read(root, size=8))


@pytest.mark.parametrize(
    ("module", "limit", "message"),
    [
        (labels, "MAX_ROWS", "more than 2 lines"),
        (archive, "MAX_FILES", "more than 2 files"),
        (archive, "MAX_FILE_BYTES", "is larger than"),
        (folder, "MAX_SIZE", "over 2 px"),
    ],
)
def test_limits(root, monkeypatch, module, limit, message):
    monkeypatch.setattr(module, limit, 2)
    with pytest.raises(InputError, match=message):
        read(root)


def test_the_columbia_eyes():
    path = shared("data/columbia_eyes.zip")
    source = folder.read(path, note=pytest.fail)
    frame, subject, split, *_ = next(source.examples)
    assert (source.total, frame.pixels.shape, subject, split) == (
        8304,
        (64, 64, 3),
        "0001L",
        "train",
    )
    np.testing.assert_allclose(np.degrees(frame.angles), [[-10, 10], [0, 15]], atol=1e-5)


def test_real_and_synthetic_rows_keep_their_origin(root):
    cells = ("Source,Label,SYNTHETIC", "", "train/3,verified,TRUE", ",,false")
    rows = zip(TABLE.splitlines(), cells, strict=True)
    table = "\n".join(f"{row},{more}".rstrip(",") for row, more in rows)
    assert_clean(examples := read(root, table))
    real = ("", "", False)
    assert [example.origin for example in examples] == [real, ("train/3", "verified", True), real]
    assert read(root, table.replace("Source", "Camera"))[1].origin is None
    with pytest.raises(InputError, match="line 3: synthetic is 'partly'"):
        read(root, table.replace("TRUE", "partly"))
