"""Turning the gaze of the faces in a picture of any size."""

import functools
import itertools
import numbers
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from xunet import images
from xunet.errors import InputError
from xunet.estimator import Estimator
from xunet.faces import align
from xunet.faces.face import Face
from xunet.faces.landmarks import Finder
from xunet.faces.paste import paste, ramp
from xunet.photo.views import CLOSED, View, facing, is_crop
from xunet.redirector import Redirector, degrees, settled
from xunet.types import DIRECTIONS, GAZE, HEAD, Angles, Pixels

SWEEP_FRAMES = 24
SWEEP_REACH = (15.0, 20.0)  # degrees of pitch and yaw, unless the trained range is narrower
LEAST_TURN = 0.5  # degrees; up to this a face is left as it is, and from twice this fully edited
READING_MARGIN = 5.0  # degrees past the trained range at which a source still counts as within it


class EditWarning(UserWarning):
    """Part of a picture or a video was left as it was, left out, or may look wrong."""


class Turn(NamedTuple):
    """One face's edit. Angles are degrees, [2 (gaze, head), 2], in the axes of its level crop."""

    view: View
    source: Angles
    target: Angles
    strength: float = 1.0

    @property
    def opacity(self) -> float:
        """Even with nothing to turn, a model changes the pixels a little."""
        size = np.abs(self.target - self.source).max()
        return self.strength * float(ramp(size, LEAST_TURN, 2 * LEAST_TURN))


class Editor:
    """One request, which it carries out on any number of pictures."""

    def __init__(
        self,
        model: Redirector,
        *,
        gaze: ArrayLike | None = None,
        nudge: ArrayLike | None = None,
        head: ArrayLike | None = None,
        face: int | None = None,
        source_gaze: ArrayLike | None = None,
        source_head: ArrayLike | None = None,
        estimator: Estimator | None = None,
        finder: Finder | None = None,
        report: Callable[[str], None] = lambda text: None,
        **sampling: Any,
    ) -> None:
        """Angles are (pitch, yaw) in degrees. With none, people look into the camera.

        `nudge` is added to each person's own gaze. `face` picks one, from 1 at the left.
        `report` is told how far `edit` turns each face, and how much of a video is edited.
        `sampling` goes to `Redirector.redirect`.
        """
        self.model, self.face, self.report, self.sampling = model, face, report, sampling
        self.gaze, self.nudge = _pair("gaze", gaze), _pair("nudge", nudge)
        self.head = _pair("head", head)
        if gaze is not None and nudge is not None:
            raise InputError("Give a gaze or a nudge, not both.")
        if gaze is None and nudge is None and head is None:
            self.gaze = np.zeros(2)
        if face is not None and (not isinstance(face, numbers.Integral) or face < 1):
            raise InputError(f"face counts from 1 at the left, so it cannot be {face}.")
        self._turned = ["gaze"] * (self.gaze is not None or nudge is not None)
        self._turned += ["head"] * (head is not None)
        for name in self._turned:
            model.require_control(name)
        self._given = {"gaze": _pair("source_gaze", source_gaze)}
        self._given["head"] = _pair("source_head", source_head)
        self._estimator = estimator
        readers = [reader for reader in (estimator, model.reader) if reader]
        self._readers = {
            name: next((reader for reader in readers if name in reader.card.ranges), None)
            for name in model.controls
            if self._given[name] is None
        }
        if self._readers.get("gaze", True) is None:
            raise InputError(
                "This model needs the source's gaze angles. Give --source-gaze or --estimator."
            )
        self._cards = [model.card, *(reader.card for reader in readers)]
        if finder:
            self.finder = finder

    @functools.cached_property
    def finder(self) -> Finder:
        """Finds the faces. Its networks are fetched on first use."""
        return Finder()

    def edit(self, pixels: Pixels) -> Pixels:
        """The picture, uint8 RGB [H, W, 3], with only the eyes changed.

        With `head`, it returns the aligned faces side by side instead.
        """
        views = self._views(pixels)
        turns = self._turns(views, self._checked_read(views))
        for turn in turns:
            self.report(self._described(turn))
        return self._picture(turns)

    def sweep(self, pixels: Pixels) -> Iterator[Pixels]:
        """The frames of a loop in which the gaze circles the direction asked for."""
        if self.head is not None:
            raise InputError("A sweep moves the gaze only. Leave head out.")
        views = self._views(pixels)
        sources = self._checked_read(views)
        reach = np.minimum(SWEEP_REACH, np.abs(self.model.card.ranges["gaze"]).min(1))
        for phase in np.linspace(0, 2 * np.pi, SWEEP_FRAMES, endpoint=False):
            yield self._picture(self._turns(views, sources, reach * (np.sin(phase), np.cos(phase))))

    def find(self, pixels: Pixels) -> list[Face]:
        """All faces, from left to right."""
        if pixels.dtype != np.uint8 or pixels.shape[2:] != (3,) or not pixels.size:
            raise InputError(
                f"A picture must be uint8 [H, W, 3], not {pixels.dtype} {list(pixels.shape)}."
            )
        if all(card.crop != "custom" for card in self._cards):
            return self.finder.find(pixels)
        if is_crop(pixels, [], self.model.card):
            return []
        raise InputError(
            "A model trained on custom crops cannot be aligned to a photo. "
            f"Give it a {self.model.image_size} px crop, or use one made for face or eye crops."
        )

    def not_found(self, count: int) -> InputError:
        """The error for an input whose `count` faces do not include the one asked for."""
        if count:
            return InputError(f"There is no face {self.face}: found only {count}.")
        return InputError("No face was found. Use a picture that shows one, with both eyes.")

    def read(self, views: Sequence[View]) -> Angles:
        """Each face's own angles, [N, 2, 2], as in `Turn`. Its two eyes share their mean."""
        angles = np.zeros((len(views), 2, 2))
        if not views:
            return angles
        readings = {}
        for reader in filter(None, set(self._readers.values())):
            read = reader.read(np.concatenate([view.crops(reader.card) for view in views]))
            trust = np.array([view.trust(reader.card) for view in views])
            shares = trust / trust.sum(1, keepdims=True)
            readings[reader] = np.einsum("ne,nedk->ndk", shares, read.reshape(*shares.shape, 2, 2))
        for name in self.model.controls:
            index = DIRECTIONS.index(name)
            if (given := self._given[name]) is not None:
                angles[:, index] = [align.rolled(given, view.roll) for view in views]
            elif chosen := self._readers[name]:
                angles[:, index] = readings[chosen][:, index]
            else:
                angles[:, index] = [_head_from_landmarks(view) for view in views]
            if given is None and (self.gaze, self.head)[index] is not None:
                aims = np.array(list(map(self.aim, views, angles, strict=True)))
                angles[:, index] = settled(angles[:, index], aims[:, index])
        return angles.clip(-90, 90)

    def aim(self, view: View, source: Angles, offset: Angles = 0.0) -> Angles:
        """The angles wanted of a face whose own are `source`, with `offset` added to the gaze."""
        roll = self._shown_roll(view)
        own = align.rolled(source[GAZE], -roll) + (0 if self.nudge is None else self.nudge)
        gaze = align.rolled((own if self.gaze is None else self.gaze) + offset, roll)
        return np.array([gaze, source[HEAD] if self.head is None else self.head]).clip(-90, 90)

    def excess(self, gaze: Angles) -> float:
        """By how many degrees a source's gaze lies beyond those that the model can start from."""
        return float(self.model.card.excess("gaze", gaze)) - READING_MARGIN

    def render(self, pictures: Sequence[Pixels], turns: Sequence[list[Turn]]) -> list[Pixels]:
        """Each picture with its turns blended in, or itself if it has none. One batch."""
        turns = [[turn for turn in own if turn.opacity] for own in turns]
        done = iter(self._redirect(list(itertools.chain(*turns))))
        edited = []
        for pixels, own in zip(pictures, turns, strict=True):
            canvas = pixels.copy() if own else pixels
            for turn in own:
                face = turn.view.face
                assert face
                frames = align.frames(face, self.model.card.crop, self.model.image_size)
                parts = zip(frames, *next(done), strict=True)
                for eye, part in zip(face.eyes, itertools.cycle(parts)):
                    if eye.openness > CLOSED:
                        paste(canvas, pixels, eye, *part, turn.opacity)
            edited.append(canvas)
        return edited

    def _redirect(self, turns: list[Turn]) -> list[tuple[Pixels, Pixels]]:
        """For each turn, its crops and their results."""
        if not turns:
            return []
        crops = np.array([turn.view.crops(self.model.card) for turn in turns])
        flat = np.concatenate(crops)
        angles: dict[str, Angles] = {}
        pairs = np.array([(turn.source, turn.target) for turn in turns])
        for name in self.model.controls:
            source, target = pairs[:, :, DIRECTIONS.index(name)].swapaxes(0, 1)
            angles[f"source_{name}"] = source.repeat(crops.shape[1], 0)
            if name in self._turned:
                angles[name] = target.repeat(crops.shape[1], 0)
        results = self.model.redirect(flat, same_noise=True, **angles, **self.sampling)
        if self.model.equalised and turns[0].view.face:
            results = np.array(list(map(images.unequalise, results, flat, strict=True)))
        return list(zip(crops, results.reshape(crops.shape), strict=True))

    def _shown_roll(self, view: View) -> float:
        """An aligned face is shown level."""
        return view.roll if self.head is None else 0.0

    def _described(self, turn: Turn) -> str:
        roll = self._shown_roll(turn.view)
        said = []
        for name, source, target in zip(DIRECTIONS, turn.source, turn.target, strict=True):
            pitch, yaw = map(round, align.rolled(target, -roll) - align.rolled(source, -roll))
            said += [f"the {name} by {pitch},{yaw}"] * bool(pitch or yaw)
        return f"Turning {' and '.join(said)} degrees" if said else "Already looking as asked"

    def _turns(self, views: list[View], sources: Angles, offset: Angles = 0.0) -> list[Turn]:
        return [Turn(v, s, self.aim(v, s, offset)) for v, s in zip(views, sources, strict=True)]

    def _picture(self, turns: list[Turn]) -> Pixels:
        pixels, face = turns[0].view
        if face and self.head is None:
            [edited] = self.render([pixels], [turns])
            return pixels.copy() if edited is pixels else edited
        return np.hstack([result for _, results in self._redirect(turns) for result in results])

    def _views(self, pixels: Pixels) -> list[View]:
        pixels = np.ascontiguousarray(pixels)
        faces = self.find(pixels)
        if is_crop(pixels, faces, self.model.card):
            if self._estimator:
                self._estimator.require_same_crop(self.model.card)
            return [View(pixels, None)]
        if len(faces) < (self.face or 1):
            raise self.not_found(len(faces))
        views, notes = [], []
        for number, face in enumerate(faces, 1):
            if self.face not in (None, number):
                continue
            if not facing(face):
                notes.append(f"Face {number} is turned too far from the camera to edit.")
            elif self.head is None and all(eye.openness <= CLOSED for eye in face.eyes):
                notes.append(f"Face {number} has its eyes closed, so it cannot be edited.")
            else:
                views.append(View(pixels, face))
                if facing(face) < 1:
                    notes.append(f"Face {number} is turned far from the camera; check the result.")
        if not views:
            raise InputError(" ".join(notes))
        for note in notes:
            warnings.warn(note, EditWarning, stacklevel=3)
        return views

    def _checked_read(self, views: list[View]) -> Angles:
        sources = self.read(views)
        if "gaze" in self._turned and any(self.excess(gaze) > 0 for gaze in sources[:, GAZE]):
            message = "A person's own gaze lies outside the trained range; check the result."
            warnings.warn(message, EditWarning, stacklevel=3)
        return sources


def _pair(name: str, value: ArrayLike | None) -> Angles | None:
    return None if value is None else degrees(name, value, 1)[0]


def _head_from_landmarks(view: View) -> Angles:
    if view.face is None:
        raise InputError(
            "This model needs the source's head angles. Give --source-head or --estimator."
        )
    return np.degrees(align.head_angles(view.face))
