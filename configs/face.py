"""The bundled `face` checkpoint: 128 px, gaze and head. docs/models.md has its scores.

After `face_first`. Pointing'04's eyes follow its heads, so this stage is not told their gaze:

xunet prepare portraits PORTRAITS --settings=24 --frames=5 --drawn=20 --seed=3 --out=datasets/more
cut -d, -f1,2,5 pointing04/labels.csv > pointing04/heads.csv
xunet prepare folder pointing04/heads.csv --crop=face --align --read-head --out=datasets/heads
python train.py --config=configs/face.py --data=datasets/more --data=datasets/heads --mix=7,1 \\
    --start-from=runs/face_first --workdir=runs/face
xunet export runs/face --out=xunet/weights/face
"""

from ml_collections import ConfigDict

from xunet.configs import face_first


def get_config() -> ConfigDict:
    """It learns to finish a hidden cheek from the mirror image of the other."""
    config = face_first.get_config()
    config.model.mirror = True
    config.loss.head_only = True
    config.train.update(steps=15_000, learning_rate=1.5e-3)
    return config
