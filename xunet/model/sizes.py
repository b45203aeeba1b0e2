"""The dimensions of an X-UNet."""

import dataclasses

from xunet.errors import InputError


@dataclasses.dataclass(frozen=True)
class Sizes:
    """Level l works at `image / patch / 2**l` pixels, with `channels * multipliers[l]` channels."""

    image: int
    patch: int
    channels: int
    multipliers: tuple[int, ...]
    blocks: int
    embedding: int
    attention_levels: tuple[int, ...]
    heads: int
    groups: int
    dropout: float
    inputs: int = 3
    outputs: int = 3
    dtype: str = "float32"
    remat: bool = False

    def __post_init__(self) -> None:
        levels = range(len(self.multipliers))
        if not self.attention_levels or not set(self.attention_levels) <= set(levels):
            raise InputError(f"config.model.attention_levels must name some of {list(levels)}.")
        stride = self.patch * 2 ** levels[-1]
        if self.image % stride:
            raise InputError(f"config.data.image_size must be a multiple of {stride}.")
        for name, divisor in (("groups", self.groups), ("heads", self.heads)):
            if self.channels % divisor:
                raise InputError(f"config.model.{name} must divide config.model.channels.")
        if self.embedding % 2 or self.embedding < 4:
            raise InputError("config.model.embedding must be even, and 4 or more.")
