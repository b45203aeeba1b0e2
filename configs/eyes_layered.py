"""One eye at 64 px, gaze only, with the rigid layers, which keep glasses still as the lids move.

benchmarks/augmentation.py trains it on rendered eyes and a narrow range of real ones.
"""

from ml_collections import ConfigDict

from xunet.configs import eyes


def get_config() -> ConfigDict:
    """It has no reader, so it needs the source's angles."""
    config = eyes.get_config()
    config.model.update(rigid=True, reader=0)
    config.diffusion.update(shift=-8.0, unconditional=0.01)
    config.loss.update(gaze=0.0, blend=0.1, fade=2.0, late_erasure=1.0, late_from=3_000)
    config.train.update(steps=7_000, learning_rate=2e-3, halve_every=1_700)
    return config
