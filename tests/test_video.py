"""Steadiness, and what a video keeps on its way through, on a toy face."""

import itertools
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageSequence
from stand_ins import ToyFinder, ToyReader, ToyRedirector, drawn, gaze_of, toy_face

from xunet import InputError, images
from xunet.photo import Editor, EditWarning, edit_file, edit_frames, gif
from xunet.photo.tracking import Tracker

FACE = toy_face((48, 24), 20)
FRAME = drawn((64, 96), FACE, gaze=(0, 12))
TIMES = [0, 40, 80, 160, 200, 300, 340]  # milliseconds


def editor(model=None, finder=None, **request):
    return Editor(model or ToyRedirector(), finder=finder or ToyFinder(FACE), **request)


def edited(frames, **options):
    return list(edit_frames(editor(**options), ((x, i / 30) for i, x in enumerate(frames))))


def test_noise_in_the_reading_is_smoothed_and_a_saccade_is_not():
    class Noisy(ToyReader):
        def read(self, crops):
            return super().read(crops) + rng.normal(0, 1, (len(crops) // 2, 2, 2)).repeat(2, 0)

    rng, model, yaws = np.random.default_rng(0), ToyRedirector(), np.repeat([10, -10], 12)
    model.reader = Noisy()
    edited([drawn((64, 96), FACE, gaze=(0, yaw)) for yaw in yaws], model=model)
    errors = np.concatenate([request["source_gaze"][::2, 1] for request in model.requests]) - yaws
    assert np.abs(errors).max() < 1.5
    assert np.abs(np.diff(errors)).mean() < 0.4


def test_the_edit_fades_where_the_face_is_lost_and_comes_back():
    frames = [FRAME] * 7 + [FRAME * 0] * 3 + [FRAME] * 12
    results = edited(frames)
    assert all(results[index] is frames[index] for index in (7, 8, 9))
    yaws = [gaze_of(results[index], FACE.eyes[0])[1] for index in (0, 3, 4, 5, 6, -1)]
    assert np.all(np.diff(yaws[:5]) > 0)
    np.testing.assert_allclose(np.take(yaws, [0, 4, 5]), (0, 11, 0), atol=1.5)


def test_blinks_and_extreme_angles_pass_through():
    faces = iter([FACE] * 2 + [toy_face((48, 24), 20, openness=0.08)] + [FACE] * 3)
    finder = ToyFinder(FACE)
    finder.follow = lambda *_: next(faces)
    assert [x is FRAME for x in edited([FRAME] * 7, finder=finder)] == [0, 0, 0, 1, 0, 0, 0]
    with pytest.raises(InputError, match="too far"):
        edited([FRAME] * 2, source_gaze=(0, 60))


def test_it_says_how_many_frames_it_edited():
    said = []
    edited([FRAME] * 5 + [FRAME * 0] * 2, report=said.append)
    assert said == ["Edited 5 of 7 frames"]


def test_frames_that_look_as_asked_are_not_counted():
    said = []
    assert all(x is FRAME for x in edited([FRAME] * 3, gaze=(0, 12), report=said.append))
    assert said == ["Edited 0 of 3 frames"]


def test_only_a_few_frames_are_held():
    clock = itertools.count()
    results = edit_frames(editor(), ((FRAME, index / 30) for index in clock))
    assert len(list(itertools.islice(results, 20))) == 20
    assert next(clock) < 20 + 16


def tracked(*scenes):
    """The x of each face that --face=1 holds in each scene."""
    finder, pictures = ToyFinder(), [drawn((64, 260), *faces) for faces in scenes]
    shown = dict(zip(map(id, pictures), scenes, strict=True))
    finder.find = lambda pixels: shown[id(pixels)]
    tracker = Tracker(editor(finder=finder, face=1))
    held = (tracker.step(pixels, second).values() for second, pixels in enumerate(pictures))
    return [[round(face.mesh[[33, 263], 0].mean()) for face in faces] for faces in held]


def test_a_chosen_face_is_not_swapped_for_another():
    other = toy_face((200, 24), 20)
    assert tracked([FACE, other], [other], [FACE, other]) == [[48], [], [48]]
    assert tracked([FACE], [FACE, other], [other], [other]) == [[48], [48], [], []]


def test_a_chosen_face_that_jumps_is_followed_with_a_warning():
    with pytest.warns(EditWarning, match="same person"):
        assert tracked([FACE], [toy_face((200, 24), 20)]) == [[48], [200]]


def film(
    path, codec="libx264", form="yuv420p", rotation=0, sound="aac", pixels=FRAME, aspect=1, trc=2
):
    """Frames at uneven times, with a tone."""
    pixels = np.ascontiguousarray(np.rot90(pixels, -rotation // 90))
    options = {"movflags": "faststart"} if path.suffix == ".mp4" else {}
    with av.open(path, "w", container_options=options) as file:
        file.metadata.update(location="+01.0000+002.0000/", title="Cafe")
        video, audio = file.add_stream(codec, 25), file.add_stream(sound, 48000, layout="mono")
        video.cctx.height, video.cctx.width, video.cctx.pix_fmt = *pixels.shape[:2], form
        video.cctx.time_base = Fraction(1, 1000)
        video.cctx.sample_aspect_ratio = Fraction(aspect)
        video.cctx.color_trc = trc
        video.set_display_rotation(rotation)
        for time in TIMES:
            frame = av.VideoFrame.from_ndarray(pixels, "rgba" if pixels.shape[2] == 4 else "rgb24")
            frame.pts, frame.time_base = time, Fraction(1, 1000)
            file.mux(video.encode(frame))
        tone = av.AudioFrame.from_ndarray(np.sin(np.arange(18000, dtype="f"))[None], "flt", "mono")
        tone.sample_rate, tone.pts = 48000, 0
        file.mux([*video.encode(), *audio.encode(tone), *audio.encode()])
    return path


def contents(path):
    with av.open(path) as file:
        sound = [(float(x.pts * x.time_base), bytes(x)) for x in file.demux(audio=0) if x.size]
    with av.open(path) as file:
        return list(file.decode(video=0)), sound, {k.lower(): v for k, v in file.metadata.items()}


@pytest.mark.parametrize(
    "name, codec, form, rotation, sound",
    [
        ("a.mp4", "libx264", "yuv420p", 0, "aac"),
        ("a.mp4", "libx264", "yuv420p", -90, "aac"),
        ("a.mov", "libx264", "yuv420p10le", 90, "pcm_s16le"),
        ("a.mov", "mjpeg", "yuvj422p", 0, "aac"),
        ("a.webm", "libvpx-vp9", "yuv420p", 0, "libopus"),
        ("a.mkv", "ffv1", "yuv420p", 0, "flac"),
        ("a.mkv", "ffv1", "bgr0", 0, "flac"),
    ],
)
def test_sound_timing_and_rotation_are_kept(tmp_path, name, codec, form, rotation, sound):
    source, out = film(tmp_path / name, codec, form, rotation, sound), tmp_path / f"out-{name}"
    edit_file(editor(), source, out)
    (old, old_sound, _), (new, new_sound, tags) = contents(source), contents(out)
    assert [(x.time, x.rotation) for x in new] == [(x.time, x.rotation) for x in old]
    assert new_sound == old_sound
    assert "xunet" in tags["comment"]
    assert "location" not in tags
    for frames in zip(old, new, strict=True):
        before, after = (np.rot90(x.to_ndarray(format="rgb24"), rotation // 90) for x in frames)
        assert abs(gaze_of(np.ascontiguousarray(after), FACE.eyes[0])[1]) < 2
        assert np.abs(after[40:].astype(int) - before[40:]).mean() <= (0 if codec == "ffv1" else 2)


@pytest.mark.parametrize(
    "suffix, codec",
    [(suffix, "aac") for suffix in (".webm", ".avi", ".mkv", ".m4v")]
    + [(".mov", codec) for codec in ("libopus", "flac")],
)
def test_another_container_gets_every_frame_and_the_sound(tmp_path, suffix, codec):
    edit_file(editor(), film(tmp_path / "a.mp4", sound=codec), tmp_path / f"b{suffix}")
    frames, sound, _ = contents(tmp_path / f"b{suffix}")
    assert len(frames) == len(TIMES)
    assert len(sound) > 10


@pytest.mark.parametrize(
    "name, codec, form",
    [
        ("a.mov", "png", "rgba"),
        ("a.mov", "prores_ks", "yuva444p10le"),
        ("a.mkv", "libvpx-vp9", "yuva420p"),
    ],
)
def test_what_alpha_hides_stays_hidden(tmp_path, name, codec, form):
    layered = np.dstack([FRAME, np.full(FRAME.shape[:2], 255, np.uint8)])
    layered[44:] = 0
    edit_file(editor(), film(tmp_path / name, codec, form, pixels=layered), tmp_path / "b.mp4")
    frames = contents(tmp_path / "b.mp4")[0]
    assert [round(1000 * frame.time) for frame in frames] == TIMES
    assert min(frame.to_ndarray(format="rgb24")[48:].min() for frame in frames) > 245


def test_alpha_does_not_cost_the_colour_tags(tmp_path):
    hybrid_log_gamma = 18
    source = film(tmp_path / "a.mkv", "libvpx-vp9", "yuva420p", trc=hybrid_log_gamma)
    edit_file(editor(), source, tmp_path / "b.mp4")
    assert contents(tmp_path / "b.mp4")[0][0].color_trc == hybrid_log_gamma


@pytest.mark.parametrize(
    "name, codec, form", [("a.mov", "prores_ks", "yuv444p10le"), ("a.mkv", "ffv1", "gbrp12le")]
)
def test_deep_colour_keeps_ten_bits(tmp_path, name, codec, form):
    edit_file(editor(), film(tmp_path / name, codec, form), tmp_path / f"out-{name}")
    frame = contents(tmp_path / f"out-{name}")[0][0]
    assert frame.format.components[0].bits == 10
    assert np.abs(frame.to_ndarray(format="rgb24")[40:].astype(int) - FRAME[40:]).mean() < 3


@given(st.lists(st.floats(0.001, 0.1), min_size=1, max_size=30))
def test_a_paced_gif_keeps_its_length_without_short_delays(durations):
    delays = [seconds for *_, seconds in gif.paced((FRAME, FRAME, x) for x in durations)]
    assert min(delays) >= gif.LEAST_SECONDS
    assert sum(delays) == pytest.approx(sum(durations), abs=gif.LEAST_SECONDS)


@pytest.mark.parametrize("suffix", [".webm", ".avi"])
def test_deep_colour_stays_true_in_other_containers(tmp_path, suffix):
    pixels = FRAME.copy()
    pixels[44:] = 200, 30, 30
    source = film(tmp_path / "a.mkv", "ffv1", "gbrp12le", pixels=pixels)
    edit_file(editor(), source, tmp_path / f"b{suffix}")
    with av.open(tmp_path / f"b{suffix}") as file:
        colour = next(file.decode(video=0)).to_ndarray(format="rgb24")[52:].mean((0, 1))
    np.testing.assert_allclose(colour, (200, 30, 30), atol=4)


def test_a_gif_is_a_video(tmp_path):
    pictures = [np.roll(FRAME[:63, :95], index // 2, 1) for index in (0, 2, 4)]
    first, *rest = (Image.fromarray(pixels).quantize() for pixels in pictures)
    first.save(
        tmp_path / "a.gif", save_all=True, append_images=rest, duration=[50, 200, 70], loop=3
    )
    for name in "b.gif", "b.mp4":
        edit_file(editor(nudge=(0, -8)), tmp_path / "a.gif", tmp_path / name)
    with Image.open(tmp_path / "a.gif") as before, Image.open(tmp_path / "b.gif") as after:
        assert (after.n_frames, after.info["loop"]) == (3, 3)
        for old, new in zip(*map(ImageSequence.Iterator, (before, after)), strict=True):
            assert new.info["duration"] == old.info["duration"]
            same = np.asarray(new.convert("RGB")) == np.asarray(old.convert("RGB"))
            assert same[40:].all()
            assert not same.all()
    with av.open(tmp_path / "b.mp4") as file:
        assert file.duration == 320_000
        colours = next(file.decode(video=0)).to_ndarray(format="rgb24")[50:].mean((0, 1))
    np.testing.assert_allclose(colours, FRAME[50:].mean((0, 1)), atol=2)
    with pytest.warns(EditWarning, match="no sound"):
        edit_file(editor(), film(tmp_path / "a.mp4"), tmp_path / "c.gif")


@pytest.mark.parametrize("rotation, shape", [(0, (64, 192)), (90, (128, 96))])
def test_a_gif_has_the_shape_of_a_video_with_wide_pixels(tmp_path, rotation, shape):
    source = film(tmp_path / "a.mp4", rotation=rotation, aspect=2)
    with pytest.warns(EditWarning, match="no sound"):
        edit_file(editor(), source, tmp_path / "b.gif")
    with Image.open(tmp_path / "b.gif") as image:
        assert (image.height, image.width) == shape


@given(st.integers(1, 256), st.integers(0, 99))
def test_a_gif_keeps_every_colour_that_is_not_edited(tmp_path_factory, colours, seed):
    rng, path = np.random.default_rng(seed), tmp_path_factory.mktemp("gif") / "a.gif"
    before = rng.integers(0, 256, (colours, 3), np.uint8)[rng.integers(0, colours, (40, 40))]
    after = np.concatenate([255 - before[:4], before[4:]])
    gif.write(path, [(before, after, 0)], loop=None)
    np.testing.assert_array_equal(images.read(path)[4:], before[4:])


@pytest.mark.parametrize("suffix", [".mkv", ".mp4"])
def test_a_title_that_is_not_utf8_is_no_obstacle(tmp_path, suffix):
    source, out = film(tmp_path / "a.mkv"), tmp_path / f"b{suffix}"
    source.write_bytes(source.read_bytes().replace(b"Cafe", "Café".encode("latin-1")))
    edit_file(editor(), source, out)
    assert contents(out)[2]["title"] == "Caf\N{REPLACEMENT CHARACTER}"


def test_bad_videos_are_named_and_leave_nothing(tmp_path):
    whole = film(tmp_path / "whole.mp4").read_bytes()
    (tmp_path / "short.mp4").write_bytes(whole[: whole.index(b"mdat") + 1500])
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile whole.mp4\n")
    film(tmp_path / "blank.mp4", pixels=FRAME * 0)
    for name, named in (
        ("short", "cut short|damaged"),
        ("list", "known format"),
        ("blank", "No face"),
    ):
        with pytest.raises(InputError, match=named):
            edit_file(editor(), tmp_path / f"{name}.mp4", tmp_path / "out.mp4")
    assert len(list(tmp_path.iterdir())) == 4
