"""Training data rendered from portraits."""

import numpy as np
import pytest
import skimage.data
from hypothesis import given, settings
from hypothesis import strategies as st
from stand_ins import ToyFinder, darkest, drawn, shared, toy_face

from xunet import images
from xunet.data.render.camera import Camera
from xunet.data.render.drawing import random_avatar
from xunet.data.render.portrait import avatar_of
from xunet.data.render.renderer import render
from xunet.data.render.variation import vary
from xunet.data.shards import Dataset
from xunet.data.sources import portraits
from xunet.faces import align
from xunet.faces.landmarks import Finder

AHEAD = (0, 0)


def toy(centre=(150, 120), width=30, **options):
    face = toy_face(centre, width, **options)
    rim = 0.15 * width * np.array([(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1)])
    return face._replace(eyes=tuple(eye._replace(iris=eye.iris + rim) for eye in face.eyes))


@pytest.fixture
def album(tmp_path, monkeypatch):
    """Two people with two portraits each, a picture of nobody, and files that are not pictures."""
    monkeypatch.setattr(portraits, "Finder", lambda: ToyFinder(toy()))
    for name in ("ann/1.png", "ann/2.PNG", "bo/1.png", "bo/2.jpg", "bo/.hidden.png"):
        images.write(tmp_path / "album" / name, drawn((300, 300), toy()))
    images.write(tmp_path / "album/bo/wall.png", drawn((300, 300)))
    (tmp_path / "album/notes.txt").write_text("not a picture")


@pytest.mark.parametrize("crop, size", [("eye", 64), ("face", 128)])
def test_each_portrait_gives_labelled_settings_in_its_persons_split(
    album, command, tmp_path, crop, size
):
    flags = [f"--crop={crop}", "--settings=2", "--frames=3", "--drawn=1"]
    output = command("prepare", "portraits", "album", *flags, "--out=a")
    assert output.count("Left out") == 1
    assert "wall.png shows 0 faces" in output
    data = Dataset(tmp_path / "a")
    train, test = data.split("train"), data.split("test")
    assert (data.crop, test.image_size, len(train), len(test)) == (crop, size, 18, 12)
    assert train.known.all()
    heads = train.angles[:, 1].reshape(-1, 3, 2)
    assert (np.ptp(heads, axis=1) == 0).all() == (crop == "eye")


def test_the_heads_own_turn_is_in_its_labels(album, command, tmp_path, monkeypatch):
    heads = []
    for out, own in enumerate(np.radians([(0, 0), (12, -8)])):
        monkeypatch.setattr(align, "head_angles", lambda face, own=own: own)
        command("prepare", "portraits", "album", "--settings=1", f"--out={out}")
        heads.append(np.degrees(Dataset(tmp_path / str(out)).split("train").angles[:, 1]))
    np.testing.assert_allclose(heads[1] - heads[0], np.tile((12, -8), (12, 1)), atol=1.5)


def test_a_persons_subfolders_share_a_split_and_what_is_left_out_takes_none(
    album, command, tmp_path
):
    for name in ("ann/later/1.png", "bo/later/1.png"):
        images.write(tmp_path / "album" / name, drawn((300, 300), toy()))
    for number in range(20):
        images.write(tmp_path / f"album/wall {number}.png", drawn((300, 300)))
    (tmp_path / "album/cy").symlink_to(tmp_path / "album/ann")
    output = command("prepare", "portraits", "album", "--settings=1", "--out=a")
    assert "cy is a link" in output and "under ann count as one" in output
    splits = Dataset(tmp_path / "a").splits
    assert {name: len(split) for name, split in splits.items()} == {"train": 18, "test": 18}


def test_relighting_changes_the_background_within_a_subject(album, command, tmp_path):
    spreads = []
    for out, *flags in (["same"], ["relit", "--relight"]):
        command("prepare", "portraits", "album", "--settings=1", f"--out={out}", *flags)
        pixels = Dataset(tmp_path / out).split("train").read(range(6)).pixels
        spreads.append(pixels.mean((1, 2)).std(0).mean())
    assert spreads[1] > 2 * spreads[0]


def test_the_seed_alone_decides_the_images(album, command, tmp_path):
    for out, seed in (("a", 0), ("b", 0), ("c", 1)):
        flags = ["--crop=eye", "--settings=1", f"--seed={seed}", f"--out={out}"]
        command("prepare", "portraits", "album", *flags)
    a, b, c = (Dataset(tmp_path / name).fingerprint for name in "abc")
    assert a == b != c


@pytest.mark.parametrize(
    "faces, named",
    [
        ([], "0 faces"),
        ([toy(), toy((150, 220))], "2 faces"),
        ([toy(width=15)], "px wide"),
        ([toy(openness=0.12)], "shut"),
    ],
)
def test_a_folder_with_no_usable_portrait_is_refused(command, tmp_path, monkeypatch, faces, named):
    monkeypatch.setattr(portraits, "Finder", lambda: ToyFinder(*faces))
    images.write(tmp_path / "album/me.png", drawn((300, 300), *faces))
    assert named in command("prepare", "portraits", "album", "--out=out", fails=True)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("roll", [0, 0.3])
def test_the_old_iris_is_gone_and_the_new_one_follows_the_gaze(roll):
    face = toy(roll=roll)
    avatar = avatar_of(drawn((300, 300), face), face)
    assert avatar.texture[140:156, 136:152, 0].min() > 150
    ahead, left, up = (
        darkest(render(avatar, np.radians(gaze), AHEAD)[28:50, 22:52])
        for gaze in (AHEAD, (0, 20), (15, 0))
    )
    assert ahead[0] - left[0] == pytest.approx(11.5 * np.sin(np.radians(20)) * 500 / 600, abs=0.5)
    assert ahead[1] - up[1] > 1.5


@settings(max_examples=10)
@given(st.integers(0, 2**32 - 1))
def test_within_a_setting_the_gaze_changes_only_the_eyes(seed):
    rng = np.random.default_rng(seed)
    avatar, camera = vary(random_avatar(rng), rng), Camera(rng, 128)
    a, b = (camera(render(avatar, gaze, AHEAD)) for gaze in ((0.2, -0.4), (-0.2, 0.4)))
    assert (a != b)[:64].any()
    np.testing.assert_array_equal(a[72:], b[72:])


def test_a_real_portrait_renders_as_its_own_aligned_crop(monkeypatch):
    monkeypatch.setenv("XUNET_MODELS", str(shared("models")))
    photo = skimage.data.astronaut()
    [face] = Finder().find(photo)
    rendered = render(avatar_of(photo, face), AHEAD, AHEAD)
    crop = align.cut(photo, align.face_frame(face, 128), 128)
    assert np.abs(np.float32(rendered) - crop)[24:104, 32:96].mean() < 14


@pytest.mark.parametrize("slash", "/\\")
def test_people_are_found_below_a_top_folder_and_a_stray_picture(slash):
    usable = [slash.join(("all", name, file)) for name in ("ann", "bo") for file in ("1", "2")]
    people = portraits._people(["logo", *usable], usable, print)
    assert list(people.values()) == ["all/ann", "all/ann", "all/bo", "all/bo"]
