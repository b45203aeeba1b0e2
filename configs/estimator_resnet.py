"""The ResNet-50 estimator of the evaluation (thesis table 5.2), from ImageNet weights.

    python train.py --config=configs/estimator_resnet.py --data=datasets/gazecapture \\
        --workdir=runs/resnet
"""

from ml_collections import ConfigDict

from xunet.configs import estimator_vgg


def get_config() -> ConfigDict:
    """Trained as the VGG-16 is."""
    config = estimator_vgg.get_config()
    config.model.network = "resnet50"
    return config
