"""The bundled `face` checkpoint: 128 px, gaze and head. docs/models.md has its scores.

After `face_first`, and with its real faces:

xunet prepare portraits PORTRAITS --settings=24 --frames=5 --drawn=20 --seed=3 --out=datasets/more
python train.py --config=configs/face.py --data=datasets/more --data=datasets/real --mix=6,1 \\
    --start-from=runs/face_first --workdir=runs/face
xunet export runs/face --out=xunet/weights/face
"""

from ml_collections import ConfigDict

from xunet.configs import face_first


def get_config() -> ConfigDict:
    """It learns to finish a hidden cheek from the mirror image of the other."""
    config = face_first.get_config()
    config.model.mirror = True
    config.sampling.overshoot = (0.35, 0.0)
    config.train.update(steps=15_000, learning_rate=1.5e-3)
    return config
