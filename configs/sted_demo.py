"""ST-ED, scaled down to the Columbia eyes and a CPU. docs/results.md has its scores.

    python train.py --config=configs/sted_demo.py --data=datasets/columbia \\
        --estimator=runs/teacher --workdir=runs/sted
"""

from ml_collections import ConfigDict

from xunet.configs import sted
from xunet.configs._baseline import narrowed


def get_config() -> ConfigDict:
    """As many steps as take the time of `columbia`."""
    return narrowed(sted.get_config(), steps=10_000)
