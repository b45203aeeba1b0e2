"""A judge for a CPU: most of a ResNet-18, from ImageNet weights.

    python train.py --config=configs/estimator_resnet18.py --data=datasets/columbia \\
        --workdir=runs/judge

It shares no design with `estimator_small`, so what fools that one as a teacher does not carry over.
"""

from ml_collections import ConfigDict

from xunet.configs import estimator_small


def get_config() -> ConfigDict:
    """Trained as the small one is, for fewer steps."""
    config = estimator_small.get_config().unlock()
    config.model = {"network": "resnet18", "imagenet": True}
    config.train.update(steps=3_000, learning_rate=1e-3, halve_every=600, checkpoint_every=500)
    return config.lock()
