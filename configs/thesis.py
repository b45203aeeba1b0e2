"""The thesis's model at full size, with its full objective.

    python train.py --config=configs/thesis.py --data=datasets/gazecapture \\
        --estimator=runs/vgg --workdir=runs/thesis

The thesis took a day per epoch on four V100s. We have not trained it.
"""

from ml_collections import ConfigDict

from xunet.configs._base import base


def get_config() -> ConfigDict:
    """Chapters 4 and 5. docs/method.md lists what is chosen where they are silent."""
    config = base("xunet")
    config.model = {
        "controls": ("gaze",),
        "pose": "map",
        "patch": 1,
        "channels": 128,
        "multipliers": (1, 2, 2, 4),
        "blocks": 3,
        "embedding": 1024,
        "attention_levels": (2, 3),  # 32 and 16 px
        "heads": 4,
        "groups": 32,
        "dropout": 0.1,
        "source_channels": False,
        "flow": False,
        "rigid": False,
        "mirror": False,
        "latent": "none",
        "reader": 0,
        "dtype": "auto",
        "remat": False,
    }
    config.diffusion = {
        "prediction": "noise",
        "unconditional": 0.1,
        "shift": 0.0,
    }
    config.loss = {
        "norm": "l2",
        "eye_weight": 1.0,
        "slack": 0,
        "fade": 0.0,
        "blend": 0.0,
        "late_blend": 0.0,
        "late_erasure": 0.0,
        "late_from": 0,
        "estimator": "",
        "gaze": 0.5,
        "head": 0.5,
        "features": 0.0,
        "jitter": False,
        "identity": 0.0,
        "shape": 0.0,
    }
    config.train.muon = False
    config.frozen = {"arcface": "", "deca": ""}
    config.sampling = {"sampler": "ancestral", "steps": 128, "w": 4.0, "guidance": "plain"}
    config.sampling.overshoot = (0.0, 0.0)
    return config.lock()
