"""The bundled `face` checkpoint: 128 px, gaze and head, trained on drawn faces.

python train.py --config=configs/face.py --workdir=runs/face
"""

from ml_collections import ConfigDict

from xunet.configs import thesis


def get_config() -> ConfigDict:
    """Geometry turns the head, and a narrow network draws the eyes and the corrections."""
    config = thesis.get_config()
    config.drawn_by_default = True
    config.data.equalise = False
    config.model.update(
        controls=("gaze", "head"),
        pose="vector",
        patch=4,
        channels=32,
        multipliers=(1, 1, 1, 1),
        blocks=1,
        embedding=64,
        attention_levels=(3,),
        heads=2,
        groups=8,
        dropout=0.0,
        source_channels=True,
        flow=True,
        reader=8,
    )
    config.diffusion.update(prediction="image", residual=True, scale=3.0, shift=-4.0)
    config.loss.update(gaze=0.0, head=0.0, eye_weight=16.0)
    config.train.update(
        steps=12_000,
        batch_size=16,
        learning_rate=2e-3,
        warmup_steps=200,
        halve_every=4_000,
        augment=True,
        checkpoint_every=1_000,
        sheet_every=1_000,
    )
    config.sampling.update(sampler="ddim", steps=4, w=0.0, guidance="limited")
    return config
