import cv2
import numpy as np
import pytest

from xunet.data.sources.steady import steadied
from xunet.errors import InputError
from xunet.faces import align
from xunet.types import Example, Frames


def crop(rng, scene, iris):
    """A jittered crop of `scene`, with a dark iris `iris` pixels right of its centre."""
    picture = cv2.circle(scene.copy(), (48 + iris, 48), 6, (0, 0, 0), -1)
    frame = align.frame(rng.normal(47.5, 1.5, 2), rng.normal(0, 0.03), rng.normal(64, 2), 64)
    return align.cut(picture, frame, 64)


def test_jitter_goes_the_gaze_stays_and_a_missed_crop_is_left_out():
    rng, notes, irises = np.random.default_rng(0), [], range(-6, 7, 2)
    scene, other = (
        cv2.resize(x, (96, 96), interpolation=cv2.INTER_CUBIC)
        for x in rng.integers(90, 256, (2, 10, 10, 3), np.uint8)
    )
    crops = [*(crop(rng, scene, iris) for iris in irises), crop(rng, other, 0)]
    rows = [(pixels, 0) for pixels in crops] + [(crops[0], 15)]
    examples = [
        Example(Frames(pixels, np.radians([[0, 0], [0, yaw]]), np.ones(2, bool)), "a", "val")
        for pixels, yaw in rows
    ]
    kept = list(steadied(examples, notes.append))
    assert [example.subject for example in kept] == ["a at 0,0"] * 7 + ["a at 0,15"]
    assert "(1)" in notes[0]
    before, after = np.stack(crops[:7]), np.stack([example.frame.pixels for example in kept[:7]])
    assert after[:, 8:18, 8:56].std(0).mean() < before[:, 8:18, 8:56].std(0).mean() / 4
    columns = [np.nonzero(pixels.max(-1) < 30)[1].mean() for pixels in after]
    np.testing.assert_allclose(np.diff(columns), 2, atol=0.6)


def test_heads_that_never_repeat_are_refused():
    rng = np.random.default_rng(0)
    pixels = rng.integers(0, 256, (64, 64, 3), np.uint8)
    frames = [Frames(pixels, angles, np.ones(2, bool)) for angles in rng.normal(0, 0.01, (3, 2, 2))]
    with pytest.raises(InputError, match="same head angles"):
        list(steadied([Example(frame, "a", "train") for frame in frames], print))
