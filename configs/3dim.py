"""3DiM at its own size, with its rays (thesis section 5.1.1). We have not trained it.

python train.py --config=configs/3dim.py --data=datasets/xgaze --workdir=runs/3dim
"""

from ml_collections import ConfigDict

from xunet.configs import thesis


def get_config() -> ConfigDict:
    """A camera says where the head faces and nothing of the eyes, so it turns the head only."""
    config = thesis.get_config()
    config.data.equalise = False
    config.model.update(controls=("head",), pose="rays", channels=256)
    config.loss.update(gaze=0.0, head=0.0)
    config.train.update(batch_size=128, warmup_steps=10_000_000 // 128)
    config.train.epochs = 40.0  # on ETH-XGaze, the thesis's 9 would end within the warm-up
    config.sampling.update(steps=256, w=3.0)
    return config
