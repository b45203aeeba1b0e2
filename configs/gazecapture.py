"""Our recipe at full size.

    python train.py --config=configs/gazecapture.py --data=datasets/gazecapture \\
        --estimator=runs/vgg --workdir=runs/gazecapture

The recipe was chosen on the Columbia eyes (docs/results.md). We have not trained it at this size.
"""

from ml_collections import ConfigDict

from xunet.configs import thesis


def get_config() -> ConfigDict:
    """The thesis's network, told both rotations, and moving the source's pixels where it can."""
    config = thesis.get_config()
    config.model.update(
        controls=("gaze", "head"),
        pose="vector",
        patch=2,
        channels=64,
        multipliers=(1, 2, 3, 4),
        blocks=2,
        embedding=256,
        attention_levels=(2, 3),  # 16 and 8 px
        groups=16,
        dropout=0.0,
        source_channels=True,
        flow=True,
        rigid=True,
    )
    config.diffusion.update(prediction="image", shift=-8.0, unconditional=0.03)
    config.loss.update(norm="l1", eye_weight=16.0, slack=8, fade=4.0)
    config.loss.update(blend=0.1, late_blend=0.6, late_erasure=1.0, late_from=40_000)
    config.loss.update(gaze=0.1, head=0.1, features=1.0)
    config.train.update(
        epochs=3.0,
        batch_size=64,
        learning_rate=4e-4,
        warmup_steps=1_000,
        halve_every=20_000,
        augment=True,
    )
    config.sampling.update(sampler="ddim", steps=4, w=0.0, guidance="detail")
    return config
