"""The fields that every method has. docs/training.md explains them."""

from ml_collections import ConfigDict, config_dict


def base(method: str) -> ConfigDict:
    """The thesis's data handling and optimiser (section 5.2.1)."""
    config = ConfigDict({"method": method, "seed": 0, "drawn_by_default": False})
    config.data = {"image_size": 128, "equalise": True}
    config.train = {
        "steps": config_dict.placeholder(int),  # when set, it takes the place of `epochs`
        "epochs": 9.0,
        "batch_size": 16,
        "accumulate": 1,
        "allow_cpu": False,
        "learning_rate": 1e-4,
        "betas": (0.9, 0.99),
        "warmup_steps": 10_000,
        "halve_every": 0,
        "clip_norm": 1.0,
        "ema_half_life": 500_000,
        "augment": False,
        "checkpoint_every": 5_000,
        "keep": 3,
        "log_every": 50,
        "sheet_every": 5_000,
        "sheet_steps": 16,
    }
    if method == "estimator":
        config.train.update(distort=False, glasses=0.0, muon=False)
    return config
