"""ST-ED, scaled down to the Columbia eyes and a CPU. docs/results.md has its scores.

    python train.py --config=configs/sted_demo.py --data=datasets/columbia \\
        --estimator=runs/teacher --workdir=runs/sted
"""

from ml_collections import ConfigDict

from xunet.configs import sted
from xunet.configs._baseline import narrowed


def get_config() -> ConfigDict:
    """As many steps as take the time of `columbia`. Its own angle weights did best."""
    config = narrowed(sted.get_config(), steps=9_400)
    config.loss.update(gaze=2.0, head=2.0, labels=5.0, features=50.0)
    return config
