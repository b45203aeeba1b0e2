"""ST-ED at full size, with the settings of its release. We have not trained it at this size.

    python train.py --config=configs/sted.py --data=datasets/gazecapture \\
        --estimator=runs/vgg --workdir=runs/sted
"""

from ml_collections import ConfigDict

from xunet.configs._baseline import dense


def get_config() -> ConfigDict:
    """docs/baselines.md explains the fields."""
    config = dense("sted")
    config.model.appearance = 1024
    config.loss.update(embedding=2.0, disentanglement=2.0)
    return config.lock()
