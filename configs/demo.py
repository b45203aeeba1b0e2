"""A first run: minutes on a CPU, with no data or estimator of your own.

    python train.py --config=configs/demo.py --workdir=runs/demo

Without --data it draws faces to train on. It takes any data of 64 px or more.
"""

from ml_collections import ConfigDict

from xunet.configs import columbia


def get_config() -> ConfigDict:
    """Our small recipe with the flow and the pixel loss alone. It reads the source's angles."""
    config = columbia.get_config()
    config.drawn_by_default = True
    config.model.update(reader=8, rigid=False)
    config.diffusion.update(shift=-4.0, unconditional=0.1)
    config.sampling.update(steps=2, overshoot=(0.0, 0.0))
    config.loss.update(gaze=0.0, head=0.0, features=0.0, slack=0, fade=0.0)
    config.loss.update(blend=0.0, late_blend=0.0, late_erasure=0.0, late_from=0)
    config.train.update(steps=1_500, halve_every=750, checkpoint_every=500, sheet_every=500)
    return config
