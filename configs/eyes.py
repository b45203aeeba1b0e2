"""The bundled `eyes` checkpoint: one eye at 64 px, gaze only. docs/models.md has its scores.

xunet prepare portraits PORTRAITS --crop=eye --settings=64 --frames=4 --out=datasets/eyes
python train.py --config=configs/eyes.py --data=datasets/eyes --workdir=runs/eyes
xunet export runs/eyes --out=xunet/weights/eyes
"""

from ml_collections import ConfigDict

from xunet.configs import demo


def get_config() -> ConfigDict:
    """The demo's recipe, for longer. One step is enough when the head stays still."""
    config = demo.get_config()
    config.drawn_by_default = False
    config.model.update(controls=("gaze",), reader=16)
    config.diffusion.unconditional = 0.04
    config.train.update(steps=14_000, halve_every=3_500, checkpoint_every=1_000, sheet_every=0)
    config.sampling.steps = 1
    return config
