"""The thesis's model, also told DECA's code of the source (table 6.1). We have not trained it.

    xunet import deca_model.tar --out=exports/deca
    xunet prepare gazecapture GazeCapture.h5 --deca=exports/deca --out=datasets/coded
    python train.py --config=configs/thesis_latent.py --data=datasets/coded \\
        --estimator=runs/vgg --deca=exports/deca --workdir=runs/thesis_latent
"""

from ml_collections import ConfigDict

from xunet.configs import thesis


def get_config() -> ConfigDict:
    """The code is a fourth channel. Section 4.2.3's other form is `model.latent = "stacked"`."""
    config = thesis.get_config()
    config.model.latent = "channel"
    return config
