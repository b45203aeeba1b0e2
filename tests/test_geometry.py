import jax
import jax.numpy as jnp
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from xunet import geometry
from xunet.resampling import pixel_grid, resample

angles = st.tuples(st.floats(-1.2, 1.2), st.floats(-1.2, 1.2)).map(np.array)
heads = st.tuples(st.floats(-0.26, 0.26), st.floats(-0.43, 0.43)).map(np.array)


@given(angles)
def test_angles_directions_and_rotations_agree(a):
    np.testing.assert_allclose(geometry.angles_of(3 * geometry.direction(a)), a, atol=1e-9)
    np.testing.assert_allclose(-geometry.head_rotation(a)[:, 2], geometry.direction(a), atol=1e-9)
    np.testing.assert_allclose(geometry.rotation(a) @ geometry.rotation(a).T, np.eye(3), atol=1e-9)


@given(angles, angles)
def test_the_angular_error_is_eq_4_9(a, b):
    cosine = np.clip(geometry.direction(a) @ geometry.direction(b), -1, 1)
    np.testing.assert_allclose(geometry.angular_error(a, b), np.arccos(cosine), atol=1e-6)


def test_the_angular_error_has_a_finite_slope_at_zero():
    a = jnp.array([0.2, -0.3])
    assert np.isfinite(jax.grad(geometry.angular_error)(a, a)).all()


def test_the_nose_goes_up_with_pitch_and_left_with_yaw():
    nose = -0.3766, 35.0937 - 30, -36.4030
    for head, pixel in [((0, 0), (63.7, 68.5)), ((0.3, 0), (63.7, 58.8)), ((0, 0.3), (54.2, 68.5))]:
        np.testing.assert_allclose(geometry.project(*nose, np.float64(head), 128), pixel, atol=0.06)


@given(heads)
def test_a_warp_to_the_same_pose_moves_nothing(head):
    places = np.stack(geometry.head_warp(head, head, 32), -1)
    np.testing.assert_allclose(places, pixel_grid(32), atol=1e-4)


def test_resampling_interpolates_and_extends_the_edges():
    grid = pixel_grid(8)[None]
    places = grid + jnp.array([1.25, -2.5])
    np.testing.assert_allclose(resample(grid, places), np.clip(places, 0, 7), atol=1e-6)
