"""VecGAN, scaled down to the Columbia eyes and a CPU. docs/results.md has its scores.

    python train.py --config=configs/vecgan_demo.py --data=datasets/columbia \\
        --estimator=runs/teacher --workdir=runs/vecgan
"""

from ml_collections import ConfigDict

from xunet.configs import vecgan
from xunet.configs._baseline import narrowed


def get_config() -> ConfigDict:
    """As many steps as take the time of `columbia`."""
    return narrowed(vecgan.get_config(), steps=16_400)
