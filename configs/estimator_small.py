"""An estimator that trains in minutes on a CPU, with no download.

    python train.py --config=configs/estimator_small.py --data=datasets/columbia \\
        --workdir=runs/judge
"""

from ml_collections import ConfigDict

from xunet.configs._base import base


def get_config() -> ConfigDict:
    """Raw pixels at 64 px, with augmentation."""
    config = base("estimator")
    config.drawn_by_default = True
    config.data.update(image_size=64, equalise=False)
    config.model = {"network": "small", "imagenet": False, "width": 24}
    config.train.update(
        allow_cpu=True,
        steps=8_000,
        batch_size=32,
        learning_rate=2e-3,
        warmup_steps=200,
        halve_every=2_000,
        augment=True,
        checkpoint_every=1_000,
    )
    return config.lock()
