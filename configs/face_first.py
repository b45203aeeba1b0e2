"""A face at 128 px, gaze and head. `face` starts from this.

Pointing'04 labels the marker that each person looked at. That is their gaze; their heads turn less.

xunet prepare portraits PORTRAITS --settings=18 --frames=5 --drawn=30 --out=datasets/faces
sed -i '1s/head_/gaze_/g' pointing04/labels.csv
xunet prepare folder pointing04 --crop=face --align --read-head --out=datasets/real
python train.py --config=configs/face_first.py --data=datasets/faces --data=datasets/real \\
    --mix=7,1 --workdir=runs/face_first
"""

from ml_collections import ConfigDict

from xunet.configs import demo


def get_config() -> ConfigDict:
    """The demo's recipe at twice the size."""
    config = demo.get_config()
    config.drawn_by_default = False
    config.data.image_size = 128
    config.model.update(multipliers=(1, 1, 2, 2), attention_levels=(3,), reader=16)
    config.diffusion.unconditional = 0.04
    config.train.update(
        steps=13_000, batch_size=8, halve_every=3_000, checkpoint_every=1_000, sheet_every=0
    )
    return config
