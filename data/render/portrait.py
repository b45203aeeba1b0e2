"""Makes an avatar from a photograph of a face that is frontal and looks into the camera."""

import cv2
import numpy as np

from xunet import geometry
from xunet.data.render.avatar import Avatar, Eye, Lids
from xunet.data.render.canvas import EXTENT, bell, edge, editing, grid, look_up
from xunet.data.render.eyes import REACH
from xunet.data.render.iris import draw_iris
from xunet.faces import align, face
from xunet.geometry import FACE_SIZE
from xunet.types import Array, Pixels

TEXTURE_SIZE = 416
COARSE_SIZE = 104  # of the depth and the outline
DEPTH_REACH = 7.0  # how far one point of the mesh shapes the depth, mm
LID_RIM = 0.35  # the landmarks of the lower lid lie this far outside the eye
IRIS_MARGIN = 1.0  # erased around the iris, since its landmarks are not exact


def avatar_of(pixels: Pixels, found: face.Face) -> Avatar:
    """The person `found` in `pixels`, with a drawn iris of their own colour."""
    corners, wanted = found.mesh[face.EYE_CORNERS, :2], align.HEAD_EYE_CORNERS[:, :2]
    millimetre = np.sqrt(corners.var(0).sum() / wanted.var(0).sum())
    to_head = align.frame(corners.mean(0), align.mesh_roll(found.mesh), millimetre, 1)
    to_head[:, 2] += wanted.mean(0)
    to_texture = (to_head + np.outer((1, 1), (0, 0, EXTENT))) * TEXTURE_SIZE / (2 * EXTENT)
    photo = align.cut(pixels, to_texture - (0, 0, 0.5), TEXTURE_SIZE)
    points = align.transform(to_head, found.mesh[:, :2]).astype(np.float32)
    eyes = tuple(_eye(photo, eye, to_head) for eye in found.eyes)
    texture = photo.copy()
    for eye in eyes:
        _erase_iris(texture, eye)
    return Avatar(
        texture=texture,
        coverage=_outline(photo, points),
        depth=_depth(points, found.mesh[:, 2] * align.zoom(to_head)),
        eyes=eyes,
        background=np.zeros((FACE_SIZE, FACE_SIZE, 3), np.uint8),
        lamps=(),
        facing=tuple(align.head_angles(found).tolist()),
    )


def _eye(photo: Pixels, eye: face.Eye, to_head: Array) -> Eye:
    contour, iris = (align.transform(to_head, points) for points in eye)
    x = np.linspace(contour[[0, 8], 0].min(), contour[[0, 8], 0].max(), 25)
    lower, upper = (
        np.polynomial.Polynomial.fit(contour[rows, 0], contour[rows, 1], 4)(x)
        for rows in (range(9), [0, *range(9, 16), 8])
    )
    lower -= LID_RIM * np.sin(np.linspace(0, np.pi, len(x)))
    upper[[0, -1]] = lower[[0, -1]]
    radius = float(np.linalg.norm(iris[1:] - iris[0], axis=1).mean())
    below = np.linspace(0.1, np.pi - 0.1, 16)[None]
    ring = iris[0, :, None, None] + 0.65 * radius * np.array([np.cos(below), np.sin(below)])
    red, green, blue = np.median(look_up(photo, *ring.astype(np.float32))[0], 0) / 225
    return Eye(
        lids=Lids(x, np.minimum(upper, lower), lower),
        pupil=tuple(iris[0].tolist()),
        iris_radius=radius,
        iris=draw_iris((red, green, blue), np.random.default_rng(0)),
    )


def _erase_iris(texture: Pixels, eye: Eye) -> None:
    """Covers the iris with the white from both sides of it."""
    (column, row), radius = eye.pupil, eye.iris_radius + IRIS_MARGIN
    with editing(texture, eye.pupil, REACH) as canvas:
        upper, lower = eye.lids.at(canvas.x)
        down = (canvas.y - upper) / (lower - upper + 1e-3)
        sides = []
        for side in (column - radius - 0.3, column + radius + 0.3):
            top, bottom = eye.lids.at(np.float32(side))
            y = top + (bottom - top) * (0.15 + 0.6 * down.clip(0, 1))
            sides.append(look_up(texture, np.full_like(y, side), y).transpose(2, 0, 1) / 255)
        right = edge(canvas.x - column, 2 * radius)
        white = (sides[0] * (1 - right) + sides[1] * right) * (1 + 0.4 * right * (1 - right))
        opening = edge(np.minimum(canvas.y - upper + 0.1, lower - canvas.y + 0.7))
        disc = edge(radius + 0.5 - np.hypot(canvas.x - column, 0.7 * (canvas.y - row)), 1.5)
        canvas.paint(white.clip(0, 1), opening * disc)


def _depth(points: Array, z: Array) -> Array:
    """The average face, bent towards the mesh, whose own depth has no zero."""
    x, y = grid(COARSE_SIZE)
    excess = z - geometry.mean_depth(*points.T)
    excess -= excess[face.EYE_CORNERS].mean()
    across, down = bell(x - points[:, :1], DEPTH_REACH), bell(y - points[:, 1], DEPTH_REACH)
    bend = (down * excess) @ across / (down @ across + 0.3)
    return (geometry.mean_depth(x, y) + cv2.GaussianBlur(bend, (0, 0), 2)).astype(np.float32)


def _outline(photo: Pixels, points: Array) -> Array:
    """The person's mask: the face, and what differs in colour from beside the neck."""
    x, y = grid(COARSE_SIZE)
    labels = np.where(np.hypot(x, 0 * y) < 80, cv2.GC_PR_FGD, cv2.GC_PR_BGD).astype(np.uint8)
    labels[(abs(x) > 96) & (y < 70)] = cv2.GC_BGD
    hull = cv2.convexHull(((0.95 * points + EXTENT) * COARSE_SIZE / (2 * EXTENT)).astype(np.int32))
    cv2.fillConvexPoly(labels, hull, (cv2.GC_FGD,))
    small = cv2.resize(photo, labels.shape, interpolation=cv2.INTER_AREA)
    cv2.setRNGSeed(0)
    wall_model, person_model = np.zeros((2, 1, 65))
    cv2.grabCut(small, labels, (0, 0, 0, 0), wall_model, person_model, 2, cv2.GC_INIT_WITH_MASK)
    person = 255 * np.isin(labels, (cv2.GC_FGD, cv2.GC_PR_FGD)).astype(np.uint8)
    return cv2.resize(
        cv2.GaussianBlur(cv2.erode(person, np.ones((2, 2))), (3, 3), 0), photo.shape[:2]
    )
