"""The bundled `eyes` checkpoint. docs/models.md has its scores.

After `eyes_rendered`, and with the teacher that `benchmarks/columbia.sh no-distortion` trains:

xunet prepare portraits PORTRAITS --crop=eye --settings=48 --frames=4 --seed=1 --out=datasets/more
xunet prepare folder columbia_eyes.zip --crop=eye --steady --out=datasets/steady
python train.py --config=configs/eyes.py --data=datasets/steady --data=datasets/more --mix=1,1 \\
    --start-from=runs/rendered --estimator=runs/columbia/teacher --workdir=runs/eyes
xunet export runs/eyes --out=xunet/weights/eyes
"""

from ml_collections import ConfigDict

from xunet.configs import eyes_rendered


def get_config() -> ConfigDict:
    """Real pairs teach it the lids, and rendered ones the wider turns and other lights."""
    config = eyes_rendered.get_config()
    config.loss.update(gaze=0.05, features=0.5)
    config.train.update(steps=14_000, learning_rate=1.5e-3, halve_every=3_000)
    return config
