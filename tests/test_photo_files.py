"""What a photo keeps on its way through, and the command, on a toy face."""

import cv2
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageOps, JpegImagePlugin, PngImagePlugin
from PIL.ExifTags import IFD, Base
from stand_ins import ToyFinder, ToyRedirector, drawn, gaze_of, toy_face

from xunet import images
from xunet.photo import Editor, edit_file
from xunet.photo.inks import changed_inks
from xunet.photo.orientation import Orientation

FACE = toy_face((70, 40), 30)
PHOTO = drawn((110, 150), FACE, gaze=(0, 12))
BELOW = np.s_[64:]  # the rows under the eyes
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def edit(source, suffix=None):
    out = source.with_name(f"out{suffix or source.suffix}")
    edit_file(Editor(ToyRedirector(), finder=ToyFinder(FACE)), source, out)
    assert abs(gaze_of(images.read(out), FACE.eyes[0])[1]) < 3
    with Image.open(out) as image:
        assert "xunet" in str(image.info.get("comment") or image.getexif()[Base.ImageDescription])
    return out


@pytest.mark.parametrize(
    "name",
    ["RGB.png", "RGBA.png", "L.png", "LA.png", "P.png", "P.gif", "CMYK.tif", "LA.tif", "RGBA.webp"],
)
def test_lossless_formats_keep_every_other_pixel(tmp_path, name):
    mode, image = name.split(".")[0], Image.fromarray(PHOTO)
    image = image.quantize() if mode == "P" else image.convert(mode)
    if mode.endswith("A"):
        image.putalpha(Image.fromarray(np.uint8(np.indices(PHOTO.shape[:2])[0] < 90) * 250))
    image.save(tmp_path / name, lossless=True, exact=True)
    with Image.open(edit(tmp_path / name)) as out:
        before, after = (np.asarray(x.convert("RGB") if mode == "P" else x) for x in (image, out))
    np.testing.assert_array_equal(after[BELOW], before[BELOW])
    if mode.endswith("A"):
        np.testing.assert_array_equal(after[..., -1], before[..., -1])


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("channels", [[0], [2, 1, 0], [2, 1, 0, 3]])
def test_sixteen_bits_are_kept(tmp_path, suffix, channels):
    deep = np.dstack([PHOTO, np.full_like(PHOTO[..., 0], 255)]).astype(np.uint16) * 256 + 77
    source = tmp_path / f"deep{suffix}"
    cv2.imwrite(str(source), deep[..., channels])
    after = np.atleast_3d(cv2.imread(str(edit(source)), cv2.IMREAD_UNCHANGED))
    np.testing.assert_array_equal(after[BELOW], deep[BELOW][..., channels])


@pytest.mark.parametrize("suffix", [".png", ".tif", ".jpg", ".webp"])
@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257)])
def test_the_profile_is_kept_and_a_rotated_tiff_is_turned_once(tmp_path, suffix, scale):
    stored, turned = Orientation.of_exif(6).stored(PHOTO) * scale, [(274, "H", 1, 6)]
    tifffile.imwrite(tmp_path / "in.tif", stored, iccprofile=PROFILE, extratags=turned)
    with Image.open(edit(tmp_path / "in.tif", suffix)) as out:
        assert out.info["icc_profile"] == PROFILE


@pytest.mark.parametrize("tag", range(1, 9))
def test_a_jpeg_keeps_its_quality_rotation_and_credit_but_not_its_place(tmp_path, tag):
    exif, source = Image.Exif(), tmp_path / "in.jpg"
    exif.update({Base.Orientation: tag, Base.Artist: "Ann", IFD.GPSInfo: {1: "N"}})
    exif[IFD.Exif] = {Base.DateTimeOriginal: "2020:01:02 03:04:05", Base.BodySerialNumber: "7"}
    stored = Image.fromarray(Orientation.of_exif(tag).stored(PHOTO))
    stored.save(source, quality=83, subsampling=1, exif=exif)
    with Image.open(source) as before, Image.open(edit(source)) as after:
        assert after.quantization == before.quantization
        assert JpegImagePlugin.get_sampling(after) == 1
        assert after.getexif()[Base.Artist] == "Ann"
        assert IFD.GPSInfo not in after.getexif()
        assert list(after.getexif().get_ifd(IFD.Exif)) == [Base.DateTimeOriginal]
        old, new = (np.asarray(ImageOps.exif_transpose(x), int)[BELOW] for x in (before, after))
    assert np.abs(new - old).mean() < 0.2
    np.testing.assert_array_equal(images.read(edit(source, ".png"))[BELOW], old)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
def test_credit_keeps_its_letters(tmp_path, suffix):
    exif, credit = Image.Exif(), "© José 李".encode()
    exif[Base.Copyright] = credit
    Image.fromarray(PHOTO).save(tmp_path / "in.jpg", exif=exif)
    assert credit in edit(tmp_path / "in.jpg", suffix).read_bytes()


def test_a_png_keeps_its_gamma(tmp_path):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", (100_000).to_bytes(4))
    Image.fromarray(PHOTO).save(tmp_path / "in.png", pnginfo=chunks)
    with Image.open(edit(tmp_path / "in.png")) as out:
        assert out.info["gamma"] == 1


@given(st.tuples(*[st.integers(0, 255)] * 4), st.integers(-255, 255))
def test_inks_show_the_new_colour_and_keep_their_black(inks, change):
    def seen(inks):
        return np.asarray(Image.frombytes("CMYK", (1, 1), bytes(np.uint8(inks))).convert("RGB"))[0]

    before = seen(inks)
    after = np.uint8((before + np.float32(change)).clip(0, 255))
    [new] = changed_inks(np.uint8([inks]), before, after, None)
    np.testing.assert_allclose(seen(new), np.float32(after), atol=2)
    assert new[3] + 1 >= min(inks[3], 255 - after.max())


@pytest.fixture
def sample(command, monkeypatch, tmp_path):
    """`xunet sample` with the toy model, in a folder that holds me.png."""
    monkeypatch.setattr("xunet.registry.load", lambda name: ToyRedirector())
    monkeypatch.setattr("xunet.faces.landmarks.Finder", lambda: ToyFinder(FACE))
    images.write(tmp_path / "me.png", PHOTO)
    return lambda *words, **options: command("sample", *words, **options)


def test_a_photo_uses_eyes_and_a_replaced_output_is_reported(sample):
    assert "Checkpoint eyes" in sample("--image=me.png")
    assert "Replaced sample.png" in sample("--image=me.png", "--nudge=0,-5")


def test_a_photo_says_how_far_it_was_turned(sample):
    assert "Turning the gaze by 3,-5 degrees" in sample("--image=me.png", "--nudge=3,-5")
    assert "Already looking as asked" in sample("--image=me.png", "--gaze=0,12")


def test_someone_who_looks_as_asked_keeps_every_pixel(sample, tmp_path):
    sample("--image=me.png", "--gaze=1,13")
    np.testing.assert_array_equal(images.read(tmp_path / "sample.png"), PHOTO)


def test_a_flag_may_name_the_home_folder(sample, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    sample("--image=~/me.png", "--out=~/fixed.png")
    assert (tmp_path / "fixed.png").is_file()


@pytest.mark.parametrize("request_, sweep", [({}, True), ({"head": (0, 5)}, False)])
def test_what_alpha_hides_stays_hidden(tmp_path, request_, sweep):
    model = ToyRedirector() if sweep else ToyRedirector("face", 128, ("gaze", "head"))
    results = []
    for secret in 0, 99:
        layered = np.dstack([PHOTO, np.full(PHOTO.shape[:2], 255, np.uint8)])
        layered[BELOW] = secret, secret, secret, 0
        Image.fromarray(layered).save(tmp_path / "cut.png")
        editor = Editor(model, finder=ToyFinder(FACE), source_head=(0, 0), **request_)
        edit_file(editor, tmp_path / "cut.png", tmp_path / "out.gif", sweep)
        results.append(images.read(tmp_path / "out.gif"))
    np.testing.assert_array_equal(*results)


def test_a_sweep_circles(sample, tmp_path):
    sample("--image=me.png", "--sweep")
    gazes = []
    with Image.open(tmp_path / "sample.gif") as sweep:
        assert (sweep.n_frames, sweep.info["loop"]) == (24, 0)
        for index in 0, 12:
            sweep.seek(index)
            gazes.append(gaze_of(np.asarray(sweep.convert("RGB")), FACE.eyes[0]))
    np.testing.assert_allclose(gazes, [(0, 20), (0, -20)], atol=3)


def test_a_folder_goes_on_past_bad_files_and_keeps_what_is_there(sample, tmp_path, capsys):
    for name in "in/a.png", "in/kept.png", "in/sub/c.jpg":
        images.write(tmp_path / name, PHOTO)
    Image.fromarray(PHOTO).save(tmp_path / "in/a.ppm")
    images.write(tmp_path / "in/blank.png", PHOTO * 0)
    (tmp_path / "out").mkdir()
    for name in "in/bad.jpg", "in/bad.mp4", "in/notes.txt", "in/._a.png", "out/kept.png":
        (tmp_path / name).write_text("words")
    (tmp_path / "in/linked").symlink_to("sub")
    assert "4 of 7" in sample("--image=in", "--out=out", fails=True)
    errors = capsys.readouterr().err
    assert all(name in errors for name in ("bad.jpg", "bad.mp4", "blank.png", "kept.png"))
    assert "(2), such as in/linked" in errors
    names = {path.name for path in (tmp_path / "out").rglob("*")}
    assert names == {"a.png", "a.ppm.png", "kept.png", "sub", "c.jpg"}
    assert (tmp_path / "out/kept.png").read_text() == "words"
    assert "3 of 7" in sample("--image=in", "--out=out", "--overwrite", fails=True)


@pytest.mark.parametrize(
    "words, named",
    [
        ("--image=me.png --out=link.png", "overwrite"),
        ("--image=. --out=inside", "lie in the input"),
        ("--image=me.png --out=me.mp4", "me.mp4"),
        ("--image=me.png --sweep --out=a.png", ".gif"),
        ("--image=me.png --face=2", "me.png: There is no face 2"),
        ("--image=me.png --w=1,2", "one value"),
        ("--image=pages.tif", "several frames"),
        ("--image=planes.tif", "per channel"),
        ("--image=short.png", "damaged"),
        ("--nudge=1,1", "--image"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(sample, tmp_path, words, named):
    (tmp_path / "link.png").symlink_to("me.png")
    (tmp_path / "short.png").write_bytes((tmp_path / "me.png").read_bytes()[:900])
    planes = PHOTO.transpose(2, 0, 1) * np.uint16(257)
    tifffile.imwrite(tmp_path / "planes.tif", planes, photometric="rgb", planarconfig="separate")
    page = Image.fromarray(PHOTO)
    page.save(tmp_path / "pages.tif", save_all=True, append_images=[page])
    before = set(tmp_path.iterdir())
    assert named in sample(*words.split(), fails=True)
    assert set(tmp_path.iterdir()) == before
