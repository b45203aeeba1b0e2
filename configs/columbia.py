"""Our recipe, scaled down to the Columbia eyes and a CPU. docs/results.md has its scores.

    python train.py --config=configs/columbia.py --data=datasets/columbia \\
        --estimator=runs/teacher --workdir=runs/columbia

Train that teacher with --config.train.distort=True.
"""

from ml_collections import ConfigDict

from xunet.configs import gazecapture


def get_config() -> ConfigDict:
    """Smaller and shorter, on raw pixels. No geometry turns an eye crop, so it overshoots."""
    config = gazecapture.get_config()
    config.data.update(image_size=64, equalise=False)
    config.model.update(
        patch=4,
        channels=32,
        multipliers=(1, 1, 2),
        blocks=1,
        embedding=64,
        attention_levels=(2,),
        heads=2,
        groups=8,
        dtype="float32",
    )
    config.loss.late_from = 3_200
    config.train.update(
        allow_cpu=True,
        steps=9_000,
        batch_size=16,
        learning_rate=2e-3,
        warmup_steps=200,
        halve_every=1_600,
        checkpoint_every=1_000,
        sheet_every=2_000,
    )
    config.sampling.update(steps=1, overshoot=(0.08, 0.15))
    return config
