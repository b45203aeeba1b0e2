"""ReDirTrans, scaled down to the Columbia eyes and a CPU. docs/results.md has its scores.

    python train.py --config=configs/redirtrans_demo.py --data=datasets/columbia \\
        --estimator=runs/teacher --workdir=runs/redirtrans
"""

from ml_collections import ConfigDict

from xunet.configs import redirtrans
from xunet.configs._baseline import narrowed


def get_config() -> ConfigDict:
    """As many steps as take the time of `columbia`."""
    return narrowed(redirtrans.get_config(), steps=16_400)
