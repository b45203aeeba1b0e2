"""ReDirTrans-GAN in the frozen pair of `inversion_demo`. docs/results.md has its scores.

    python train.py --config=configs/redirtrans_gan_demo.py --data=datasets/columbia \\
        --estimator=runs/teacher --inversion=runs/inversion --workdir=runs/redirtrans_gan
"""

from ml_collections import ConfigDict

from xunet.configs import redirtrans_gan
from xunet.configs._baseline import on_a_cpu


def get_config() -> ConfigDict:
    """An eye has no identity to ArcFace, and the teacher's features stand in for LPIPS."""
    config = on_a_cpu(redirtrans_gan.get_config(), steps=1_600)
    config.model.rows = 6
    config.loss.update(norm="l1", pixels=200.0, features=50.0, lpips=0.0, identity=0.0)
    config.train.learning_rate = 3e-3
    return config
