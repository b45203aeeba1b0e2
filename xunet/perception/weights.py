"""Outside weights for the estimators: ImageNet's to start from, or ST-ED's finished ones."""

from pathlib import Path

from flax import nnx

from xunet.perception import downloads
from xunet.perception.convert import Arrays, feature_layers, fill, resnet_layers
from xunet.perception.downloads import read_safetensors
from xunet.perception.resnet import ResNetEstimator
from xunet.perception.vgg import VggEstimator


def load_imagenet(model: VggEstimator | ResNetEstimator) -> None:
    """Fills the trunk with torchvision's ImageNet weights, and leaves the head as it is."""
    if isinstance(model, VggEstimator):
        layers, path = feature_layers(model.trunk), downloads.VGG16.get()
    else:
        layers, path = resnet_layers(model.trunk), downloads.RESNETS[model.network].get()
    fill(layers, read_safetensors(path), path)


def estimator_from_arrays(arrays: Arrays, source: Path) -> tuple[str, nnx.Module]:
    """The kind, "vgg16" or "resnet50", and the network in one of ST-ED's state dictionaries."""
    if any(key.startswith("vgg16.") for key in arrays):
        vgg = nnx.eval_shape(lambda: VggEstimator(rngs=nnx.Rngs(0)))
        head = {"FC1": vgg.fc1, "FC2": vgg.fc2, "FC3": vgg.fc3}
        fill(feature_layers(vgg.trunk, "vgg16.") | head, arrays, source)
        return "vgg16", vgg
    resnet = nnx.eval_shape(lambda: ResNetEstimator(rngs=nnx.Rngs(0)))
    fill(resnet_layers(resnet.trunk, "resnet50.") | {"resnet50.fc": resnet.fc}, arrays, source)
    return "resnet50", resnet
