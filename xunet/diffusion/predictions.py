"""What the network is asked to predict, and how x̂ follows from its answer."""

from collections.abc import Callable
from typing import NamedTuple

from xunet.types import Array, Images


class Prediction(NamedTuple):
    """Both functions take α and σ last."""

    target: Callable[[Images, Images, Array, Array], Images]
    """The right output, from x and ε."""
    recover: Callable[[Images, Images, Array, Array], Images]
    """x̂, from z and the output."""


PREDICTIONS = {
    # Eq. 4.6, and Eq. 4.7 or 4.14.
    "noise": Prediction(
        target=lambda x, noise, alpha, sigma: noise,
        recover=lambda z, output, alpha, sigma: (z - sigma * output) / alpha,
    ),
    # x itself. A network narrower than its patches cannot carry their noise, and here need not.
    "image": Prediction(
        target=lambda x, noise, alpha, sigma: x,
        recover=lambda z, output, alpha, sigma: output,
    ),
}
