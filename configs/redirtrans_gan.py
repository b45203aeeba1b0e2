"""ReDirTrans-GAN at full size, on FFHQ crops. We have not trained it at this size.

    python train.py --config=configs/redirtrans_gan.py --data=datasets/gazecapture_ffhq \\
        --estimator=runs/vgg_ffhq --inversion=exports/e4e --arcface=exports/arcface \\
        --workdir=runs/redirtrans_gan
"""

from ml_collections import ConfigDict

from xunet.configs._baseline import baseline


def get_config() -> ConfigDict:
    """Supplement table 2 and section B.6."""
    config = baseline("redirtrans_gan")
    config.data.update(image_size=256, equalise=False)
    config.model = {"rows": 18}
    config.frozen.inversion = ""
    config.loss.update(
        norm="l2",
        pixels=8.0,
        lpips=8.0,
        identity=5.0,
        gaze=1.0,
        head=1.0,
        features=0.0,
        labels=5.0,
        embedding=2.0,
        layer_weights=10.0,
        delta=2e-4,
        adversarial=2.0,
        ramp_steps=0,
    )
    config.optimiser.update(decay_every=3_000, weight_decay=0.0, critic_rate=2e-5)
    config.train.update(steps=10_000, batch_size=2, learning_rate=1e-4)
    return config.lock()
