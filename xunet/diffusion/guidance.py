"""How the conditional and the unconditional x̂ are combined."""

from xunet.resampling import smooth
from xunet.types import Array, Images

DETAIL_CELL = 4  # pixels; anything broader is not detail
DETAIL_SHARE = 0.1


def plain(conditional: Images, unconditional: Images, w: Array) -> Images:
    """Classifier-free guidance (Eq. 4.13). x̂ is linear in ε̂, so either may be combined."""
    return (1 + w) * conditional - w * unconditional


def detail(conditional: Images, unconditional: Images, w: Array) -> Images:
    """A share of Eq. 4.13's push, on fine luminance alone. Colour and exposure cannot burn."""
    push = (conditional - unconditional).mean(-1, keepdims=True)
    return conditional + w * DETAIL_SHARE * (push - smooth(push, DETAIL_CELL))


GUIDANCES = {"plain": plain, "detail": detail}
