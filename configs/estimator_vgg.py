"""The VGG-16 estimator of the training losses (thesis table 5.1), from ImageNet weights.

python train.py --config=configs/estimator_vgg.py --data=datasets/gazecapture --workdir=runs/vgg
"""

from ml_collections import ConfigDict

from xunet.configs._base import base


def get_config() -> ConfigDict:
    """Section 5.2.3: no warm-up, clipping, averaging or augmentation."""
    config = base("estimator")
    config.model = {"network": "vgg16", "imagenet": True}
    config.train.update(
        steps=100_000,
        batch_size=64,
        betas=(0.9, 0.95),
        warmup_steps=0,
        halve_every=50_000,
        clip_norm=0.0,
        ema_half_life=0,
    )
    return config.lock()
