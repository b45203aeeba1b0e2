"""ReDirTrans at full size, with ST-ED's settings. We have not trained it at this size.

    python train.py --config=configs/redirtrans.py --data=datasets/gazecapture \\
        --estimator=runs/vgg --workdir=runs/redirtrans
"""

from ml_collections import ConfigDict

from xunet.configs._baseline import dense


def get_config() -> ConfigDict:
    """Supplement table 1 and section B.6."""
    config = dense("redirtrans")
    config.loss.embedding = 2.0
    return config.lock()
