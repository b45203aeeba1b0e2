"""The thesis's recipe, scaled down to the Columbia eyes and a CPU: the baseline of docs/results.md.

python train.py --config=configs/columbia_thesis.py --data=datasets/columbia \\
    --estimator=runs/teacher --workdir=runs/columbia_thesis
"""

from ml_collections import ConfigDict

from xunet.configs import thesis


def get_config() -> ConfigDict:
    """Only sizes change, and the learning rate and dropout, to suit a run of minutes."""
    config = thesis.get_config()
    config.data.update(image_size=64, equalise=False)
    config.model.update(
        patch=2,
        channels=32,
        multipliers=(1, 1, 2, 2),
        blocks=1,
        embedding=32,
        heads=2,
        groups=8,
        dtype="float32",
        dropout=0.0,
    )
    config.train.update(
        allow_cpu=True,
        steps=3_700,
        learning_rate=1e-3,
        warmup_steps=200,
        checkpoint_every=500,
        sheet_every=2_000,
    )
    return config
