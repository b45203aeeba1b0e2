"""A small e4e and StyleGAN2, trained together as an autoencoder, for `redirtrans_gan_demo`.

    python train.py --config=configs/inversion_demo.py --data=datasets/columbia \\
        --estimator=runs/teacher --workdir=runs/inversion
"""

from ml_collections import ConfigDict

from xunet.configs._base import base
from xunet.configs._baseline import on_a_cpu


def get_config() -> ConfigDict:
    """Ten rows of 64 numbers."""
    config = on_a_cpu(base("inversion"), steps=3_000)
    config.model = {
        "output_size": 64,
        "widths": (8, 16, 32, 64),
        "depths": (1, 1, 1, 1),
        "capacity": 512,
    }
    config.loss = {
        "estimator": "",
        "norm": "l1",
        "pixels": 200.0,
        "gaze": 0.5,
        "head": 0.5,
        "features": 50.0,
        "mapping": 1.0,
        "delta": 2e-2,
    }
    config.frozen = {}
    config.train.update(learning_rate=2e-3, clip_norm=0.0)
    return config.lock()
