"""ReDirTrans-GAN's VGG-16 for its losses (supplement table 3). We have not trained it.

    python train.py --config=configs/estimator_vgg_ffhq.py --data=datasets/gazecapture_ffhq \\
        --workdir=runs/vgg_ffhq
"""

from ml_collections import ConfigDict

from xunet.configs import estimator_vgg


def get_config() -> ConfigDict:
    """Raw FFHQ crops, and a wider head."""
    config = estimator_vgg.get_config()
    config.data.update(image_size=256, equalise=False)
    config.model.network = "vgg16_ffhq"
    return config
