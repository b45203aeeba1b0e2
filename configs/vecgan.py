"""VecGAN at full size, with ST-ED's settings. We have not trained it at this size.

    python train.py --config=configs/vecgan.py --data=datasets/gazecapture \\
        --estimator=runs/vgg --workdir=runs/vecgan
"""

from ml_collections import ConfigDict

from xunet.configs._baseline import dense


def get_config() -> ConfigDict:
    """Its latent is as long as ST-ED's."""
    config = dense("vecgan")
    config.model.appearance = 1024
    return config.lock()
