"""One eye at 64 px, gaze only, from rendered portraits alone. `eyes` starts from this.

xunet prepare portraits PORTRAITS --crop=eye --settings=64 --frames=4 --out=datasets/rendered
python train.py --config=configs/eyes_rendered.py --data=datasets/rendered --workdir=runs/rendered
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
