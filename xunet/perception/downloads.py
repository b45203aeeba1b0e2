"""The outside weight files: where they come from, and getting them once."""

import dataclasses
import os
from pathlib import Path

import numpy as np
import safetensors.numpy

from xunet.downloads import WebFile, cache, in_models_folder, supplied, unavailable
from xunet.errors import InputError
from xunet.files import whole_file
from xunet.perception.pytorch_files import read_pytorch


@dataclasses.dataclass(frozen=True)
class HubFile:
    """The weights at one revision of a model on the Hugging Face hub."""

    repository: str
    revision: str
    sha256: str
    terms: str

    @property
    def name(self) -> str:
        return f"{self.repository.split('/')[1]}.safetensors"

    @property
    def url(self) -> str:
        return f"https://huggingface.co/{self.repository}/resolve/{self.revision}/model.safetensors"

    def get(self) -> Path:
        """The file, from `XUNET_MODELS`, the hub's cache or the hub."""
        if own := supplied(self):
            return own
        os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read on import
        import huggingface_hub

        try:
            path = huggingface_hub.hf_hub_download(
                self.repository, "model.safetensors", revision=self.revision, token=False
            )
        except Exception as error:  # its HTTP client's errors, which vary by version, pass through
            raise unavailable(self, type(error).__name__) from error
        return Path(path)


class PyTorchFile(WebFile):
    """A state dictionary at its makers' own address."""

    def get(self) -> Path:
        """The file as safetensors. Only the first call needs the original."""
        cached = (cache() / self.name).with_suffix(".safetensors")
        if converted := in_models_folder(cached.name):
            return converted
        if not cached.is_file():
            arrays = read_pytorch(super().get())
            with whole_file(cached) as path:
                path.write_bytes(safetensors.numpy.save(arrays))  # save_file ignores the umask
        return cached


def read_safetensors(path: Path) -> dict[str, np.ndarray]:
    """All the arrays in a safetensors file."""
    try:
        return safetensors.numpy.load_file(path)
    except safetensors.SafetensorError as error:
        raise InputError(f"{path} is damaged ({error}). Delete it and run again.") from error


_TORCHVISION_TERMS = "BSD-3-Clause; trained on ImageNet, which is for non-commercial research"
_LPIPS_FOLDER = (
    "https://raw.githubusercontent.com/richzhang/PerceptualSimilarity/"
    "082bb24f84c091ea94de2867d34c4544f68e0963/lpips/weights/v0.1"
)

VGG16 = HubFile(
    "timm/vgg16.tv_in1k",
    revision="b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
    sha256="57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8",
    terms=_TORCHVISION_TERMS,
)
RESNETS = {
    "resnet50": HubFile(
        "timm/resnet50.tv_in1k",
        revision="78f3ecfdb38e06d9b8397f662e7ab8fee96026fa",
        sha256="5d061a3c593d795bfe682d9b152bafbcf550579873492def3515b46db1189888",
        terms=_TORCHVISION_TERMS,
    ),
    "resnet18": HubFile(
        "timm/resnet18.tv_in1k",
        revision="bbd144b3e5565108aad885f145491d11bc6ce807",
        sha256="694f673df6520a3158624e8a89af086f59923ee4cd7436fe5bc3bc71d295ad81",
        terms=_TORCHVISION_TERMS,
    ),
}
ALEXNET = PyTorchFile(
    "https://download.pytorch.org/models/alexnet-owt-7be5be79.pth",
    sha256="7be5be791159472b1fbf3c69796f7cb30dca7ad8466c2df70058c37116cdee02",
    terms=_TORCHVISION_TERMS,
)
LPIPS_ALEX = PyTorchFile(
    f"{_LPIPS_FOLDER}/alex.pth",
    sha256="df73285e35b22355a2df87cdb6b70b343713b667eddbda73e1977e0c860835c0",
    terms="BSD-2-Clause",
)
LPIPS_VGG = PyTorchFile(
    f"{_LPIPS_FOLDER}/vgg.pth",
    sha256="a78928a0af1e5f0fcb1f3b9e8f8c3a2a5a3de244d830ad5c1feddc79b8432868",
    terms="BSD-2-Clause",
)
FILES: tuple[HubFile | PyTorchFile, ...] = (
    VGG16,
    *RESNETS.values(),
    LPIPS_VGG,
    LPIPS_ALEX,
    ALEXNET,
)
