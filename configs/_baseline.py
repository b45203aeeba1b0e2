"""The fields that the baselines share. docs/baselines.md explains them."""

from ml_collections import ConfigDict

from xunet.configs._base import base


def baseline(method: str) -> ConfigDict:
    """ST-ED's losses and optimiser."""
    config = base(method)
    config.loss = {
        "estimator": "",
        "norm": "l1",
        "pixels": 200.0,
        "labels": 5.0,
        "gaze": 2.0,
        "head": 2.0,
        "features": 200.0,
        "lpips": 0.0,
        "identity": 0.0,
        "adversarial": 1.0,
        "ramp_steps": 20_000,
    }
    config.frozen = {"arcface": ""}
    config.optimiser = {"decay": 0.8, "decay_every": 34_480, "weight_decay": 1e-4}
    config.optimiser.critic_rate = 1e-3
    config.train.update(
        epochs=3.0,
        batch_size=20,
        learning_rate=1e-3,
        betas=(0.9, 0.999),
        warmup_steps=0,
        clip_norm=0.0,
        ema_half_life=0,
    )
    return config


def dense(method: str) -> ConfigDict:
    """The same, with ST-ED's DenseNet pair and PatchGAN."""
    config = baseline(method)
    config.model = {
        "width": 64,
        "growth": 32,
        "layers": 4,
        "compression": 1.0,
        "norm": "instance",
        "critic": 64,
    }
    return config


def on_a_cpu(config: ConfigDict, steps: int) -> ConfigDict:
    """The data and the kind of schedule that `columbia` has, for a run of `steps`."""
    config.data.update(image_size=64, equalise=False)
    config.train.update(
        allow_cpu=True,
        steps=steps,
        batch_size=16,
        betas=(0.9, 0.99),
        warmup_steps=100,
        halve_every=steps // 4,
        ema_half_life=500_000,
        augment=True,
        checkpoint_every=1_000,
        sheet_every=2_000,
    )
    return config


def narrowed(config: ConfigDict, steps: int) -> ConfigDict:
    """A DenseNet baseline for one core, as tuned on Columbia's validation people."""
    config.model.update(width=16, growth=16, layers=2, compression=0.5, norm="layer", critic=8)
    if "appearance" in config.model:
        config.model.appearance = 320
    config.loss.update(gaze=0.7, head=0.7, labels=2.0, features=150.0, ramp_steps=1_000)
    config.train.learning_rate = 2e-3
    return on_a_cpu(config, steps)
