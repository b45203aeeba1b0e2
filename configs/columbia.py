"""Our recipe, scaled down for the Columbia eyes."""

from ml_collections import ConfigDict

from xunet.configs import face


def get_config() -> ConfigDict:
    """Draft."""
    config = face.get_config()
    config.drawn_by_default = False
    config.data.image_size = 64
    config.model.update(
        patch=4, channels=48, multipliers=(1, 1, 2), attention_levels=(2,), reader=0
    )
    config.diffusion.update(shift=-2.0)
    return config
