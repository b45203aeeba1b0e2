"""Each data set's layout, built from a face of known direction and checked in the pixels."""

import cv2
import h5py
import numpy as np
import pytest
from stand_ins import shared, toy_face

from xunet import geometry, images
from xunet.data.render.renderer import render
from xunet.data.shards import Dataset
from xunet.data.sources import drawn, faze
from xunet.faces import align

LABELS = np.radians([[10, 15], [-8, 20]])
AVATAR, *_ = next(drawn.people(1, 0))
FACE = render(AVATAR, *LABELS)


def stored(path, split=None):
    data = Dataset(path)
    split = data.split(split or next(iter(data.splits)))
    return split.read(range(len(split)))


def assert_shows_the_face(pixels):
    inner = np.s_[12:-12, 12:-12]
    gap = np.abs(np.float32(pixels) - FACE)[inner].mean()
    wrong = FACE[..., ::-1], FACE[:, ::-1], np.roll(FACE, 2, 0)
    assert gap < 3 and all(np.abs(np.float32(pixels) - x)[inner].mean() > 2 * gap for x in wrong)


def assert_is_the_face(frames):
    assert_shows_the_face(frames.pixels[0])
    np.testing.assert_allclose(frames.angles[0], LABELS, atol=1e-4)


def test_the_normalisation_gives_fazes_numbers():
    pose, target = np.array([0.1, 0.3, -0.2, 20, -30, 350]), np.array([-10, 60, 0])
    warp, labels = faze.normalised(faze.Row("", np.array([600, 600, 240, 320]), None, pose, target))
    expected = [
        [0.504206, -0.094445, -47.248183],
        [0.102236, 0.497164, -121.321001],
        [0.000128, -0.000004, 1],
    ]
    np.testing.assert_allclose(warp / warp[2, 2], expected, atol=2e-6)
    np.testing.assert_allclose(labels, [[-0.159678, 0.059169], [-0.083839, 0.234115]], atol=1e-6)


def raw_folder(root, person, centre, names=("a.png", "edge.png"), lens=(0, 0, 0, 0)):
    """A photo by a camera that is nearer, tilted and aimed elsewhere; and a face at its edge."""
    tilt, intrinsics = cv2.Rodrigues(np.array([0.05, -0.08, 0.3]))[0], geometry.pinhole(600, 0)
    shown = intrinsics + np.outer([*centre, 0], (0, 0, 1))
    turn, origin = tilt @ geometry.head_rotation(LABELS[1]), tilt @ (0, 0, 400)
    to_patch = geometry.pinhole(500, 64) @ np.diag([1, 1, 1.5]) @ tilt.T @ np.linalg.inv(shown)
    photo = cv2.warpPerspective(FACE, np.linalg.inv(to_patch), (480, 640), flags=cv2.INTER_CUBIC)
    places = np.float32(np.mgrid[:640, :480][::-1]).transpose(1, 2, 0)
    straight = cv2.undistortPoints(places.reshape(-1, 1, 2), shown, np.float64(lens), P=shown)
    photo = cv2.remap(photo, straight.reshape(places.shape), None, cv2.INTER_CUBIC)
    for name in names:
        images.write(root / "raw" / person / name, photo)
    pose = np.r_[cv2.Rodrigues(turn)[0].ravel(), origin - turn @ (0, 30, 0)]
    with h5py.File(root / "poses.h5", "w") as file:
        file[f"{person}/file_name"] = [f"{person}/{name}".encode() for name in names]
        file[f"{person}/camera_parameters"] = [[600, 600, 250, 300]] * 2
        file[f"{person}/distortion_parameters"] = np.float64([lens] * 2)
        file[f"{person}/head_pose"] = [pose, pose + np.array([0, 0, 0, 150, 0, 0])]
        file[f"{person}/3d_gaze_target"] = [origin + 300 * tilt @ geometry.direction(LABELS[0])] * 2


@pytest.mark.parametrize(
    "kind, person, centre, lens, split",
    [
        ("gazecapture", "00135", (250, 300), (0, 0, 0, 0), "val"),
        ("gazecapture", "00135", (250, 300), (-0.4, 0, 0.1, 0.1), "val"),
        ("mpii", "p03", (260.5, 280.5), (0, 0, 0, 0), "test"),
    ],
)
def test_a_raw_folder(command, tmp_path, kind, person, centre, lens, split):
    """MPIIFaceGaze's poses fit its photos only once the principal point has moved."""
    raw_folder(tmp_path, person, centre, lens=lens)
    assert "--supplementary=FILE" in command("prepare", kind, "raw", "--out=out", fails=True)
    said = command("prepare", kind, "raw", "--supplementary=poses.h5", "--out=out")
    assert "leaves the frame (1)" in said
    assert_is_the_face(stored("out", split))


def test_a_partial_download_is_used_and_a_missing_photo_named(command, tmp_path):
    raw_folder(tmp_path, "00002", (250, 300))
    with h5py.File("poses.h5", "a") as file:
        file.copy("00002", "00003")
        file["00003/file_name"][:] = [b"00003/a.png", b"00003/b.png"]
    words = "prepare", "gazecapture", "raw", "--supplementary=poses.h5"
    assert "no photos in raw (1)" in command(*words, "--out=out")
    (tmp_path / "raw/00003").mkdir()
    assert "raw/00003/a.png does not exist" in command(*words, "--out=no", fails=True)


def test_a_supplementary_file_cannot_name_a_photo_elsewhere(command, tmp_path):
    raw_folder(tmp_path, "00002", (250, 300), names=("../../secret.png", "b.png"))
    words = "prepare", "gazecapture", "raw", "--supplementary=poses.h5", "--out=out"
    assert "inside the folder" in command(*words, fails=True)


def patch(size, pixels_per_mm):
    zoom = pixels_per_mm / (500 / 600)
    matrix = np.array([[zoom, 0, size / 2 - 64 * zoom], [0, zoom, size / 2 - 64 * zoom]])
    return cv2.warpAffine(FACE, matrix, (size, size), flags=cv2.INTER_CUBIC)[..., ::-1]


def save(path, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    with h5py.File(path, "w") as file:
        file.update({key: np.array(value) for key, value in columns.items()})


@pytest.mark.parametrize("size, scale", [(224, 1.6), (448, 3.2)])
def test_eth_xgaze(command, tmp_path, size, scale):
    rows = {"face_patch": [patch(size, scale)], "face_head_pose": LABELS[1:]}
    save(tmp_path / "x/train/subject0000.h5", face_gaze=LABELS[:1], **rows)
    save(tmp_path / "x/test/subject0001.h5", **rows)
    command("prepare", "xgaze", "x", "--out=out")
    assert_is_the_face(stored("out", "train"))
    assert stored("out", "test").known.tolist() == [[False, True]]


def nerf_row(focal_length):
    in_head = geometry.angles_of(
        geometry.head_rotation(LABELS[1]).T @ geometry.direction(LABELS[0])
    )
    return {
        "face_patch": patch(512, focal_length / 680),
        "face_head_pose": LABELS[1],
        "pitchyaw_head": in_head * (-1, 1),
        "pitchyaw": np.array([900.0, 400]),
        "c2w_Rmat": geometry.rotation(LABELS[1]),
        "c2w_Tvec": np.array([0, 1, 6.2]),
        "inmat": geometry.pinhole(1600, 256),
    }


@pytest.mark.parametrize(
    "name, focal_length", [("columbia", 1600), ("gaze_capture", 1200), ("mpii", 1400)]
)
def test_each_of_gazenerfs_sets_comes_to_one_scale(command, tmp_path, name, focal_length):
    path = tmp_path / f"{name}_subject00002.h5"
    save(path, **{key: [value] for key, value in nerf_row(focal_length).items()})
    command("prepare", "xgaze", path.name, "--out=out")
    assert_shows_the_face((frames := stored("out")).pixels[0])
    known = frames.known[0]
    assert known[1]
    np.testing.assert_allclose(frames.angles[0, known], LABELS[known], atol=1e-4)


def test_gazenerf(command, tmp_path):
    row = nerf_row(1600)
    for name in (
        "xgaze_subject0003.h5",
        "gaze_capture_subject00002.h5",
        "other.h5",
        "mpii_subject0001.h5",
    ):
        save(tmp_path / name, **{key: [value, 0 * value] for key, value in row.items()})
    assert "never filled (1)" in command("prepare", "xgaze", "xgaze_subject0003.h5", "--out=out")
    assert_is_the_face(frames := stored("out"))
    turn, place, intrinsics = np.split(frames.camera[0], [3, 4], 1)
    np.testing.assert_allclose(np.c_[turn, place], np.c_[row["c2w_Rmat"], row["c2w_Tvec"]], 1e-6)
    np.testing.assert_allclose(128 * intrinsics[0], (500 * 680 / 600, 0, 64.5), atol=1e-3)
    command("prepare", "xgaze", "gaze_capture_subject00002.h5", "--out=unsound")
    assert stored("unsound").known.tolist() == [[False, True]]
    command("prepare", "xgaze", "mpii_subject0001.h5", "--out=mpii")
    assert list(Dataset("mpii").splits) == ["test"]
    assert "Begin its name" in command("prepare", "xgaze", "other.h5", "--out=no", fails=True)


@pytest.fixture(scope="module")
def models():
    return shared("models")


def photograph(path, labels):
    face = render(AVATAR, *labels)
    photo = np.pad(images.resize(face, 384), ((100, 100), (250, 150), (0, 0)), "edge")
    images.write(path, photo)
    return face


def assert_is_aligned(frames, face):
    right, mirrored, bgr = (
        np.abs(np.float32(frames.pixels[0]) - x).mean()
        for x in (face, face[:, ::-1], face[..., ::-1])
    )
    assert right < 0.7 * min(mirrored, bgr)


@pytest.mark.parametrize("name, yaws", [("-15P_10V_-15H", (15, 15)), ("15P_10V_-5H", (5, -15))])
def test_columbia(models, command, tmp_path, monkeypatch, name, yaws):
    monkeypatch.setenv("XUNET_MODELS", str(models))
    labels = np.radians([[10, yaws[0]], [0, yaws[1]]])
    face = photograph(tmp_path / f"set/0003/0003_2m_{name}.JPG", labels)
    command("prepare", "columbia", "set", "--out=out")
    assert_is_aligned(frames := stored("out"), face)
    np.testing.assert_allclose(frames.angles[0], labels, atol=0.02)


def test_a_folder_of_whole_photos(models, command, tmp_path, monkeypatch):
    monkeypatch.setenv("XUNET_MODELS", str(models))
    face = photograph(tmp_path / "set/a.jpg", np.radians([[10, 5], [-12, 20]]))
    (tmp_path / "set/labels.csv").write_text("file,subject,gaze_pitch,gaze_yaw\na.jpg,a,10,5\n")
    command("prepare", "folder", "set", "--crop=face", "--align", "--read-head", "--out=out")
    assert_is_aligned(frames := stored("out"), face)
    gaze, head = np.degrees(frames.angles[0])
    np.testing.assert_allclose(gaze, (10, 5), atol=1)
    np.testing.assert_allclose(head, (-12, 20), atol=8)


def test_ffhqs_square():
    face = toy_face((200, 150), 30, roll=0.3)
    level = align.inverse(align.frame(np.array([200, 150]), 0.3, 30, 1))
    face.mesh[[61, 291], :2] = align.transform(level, np.array([[-1, 2], [1, 2]]))
    eyes = np.array([eye.corners.mean(0) for eye in face.eyes])
    found = align.transform(align.ffhq_frame(face, 256), eyes)
    np.testing.assert_allclose(found, [[95.5, 121.7], [159.5, 121.7]], atol=0.1)
    [crop] = align.crops(np.full((200, 260, 3), 90, np.uint8), face, "ffhq", 256)
    assert (crop == 90).all()
