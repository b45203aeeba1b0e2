"""The bundled `face` checkpoint: 128 px, gaze and head. docs/models.md has its scores.

xunet prepare portraits PORTRAITS --crop=face --settings=12 --drawn=40 --out=datasets/faces
python train.py --config=configs/face.py --data=datasets/faces --workdir=runs/face
xunet export runs/face --out=xunet/weights/face
"""

from ml_collections import ConfigDict

from xunet.configs import demo


def get_config() -> ConfigDict:
    """The demo's recipe at twice the size, and narrow enough to be stored in under 3 MB."""
    config = demo.get_config()
    config.drawn_by_default = False
    config.data.image_size = 128
    config.model.update(multipliers=(1, 1, 1, 1), attention_levels=(3,), reader=12)
    config.diffusion.unconditional = 0.04
    config.train.update(
        steps=7_000, batch_size=8, halve_every=2_000, checkpoint_every=1_000, sheet_every=0
    )
    return config
