"""What `torch.save` writes, read without PyTorch.

PyTorch's own safe loader refuses the layout from before 1.6, which LPIPS's weights have.
"""

import collections
import io
import math
import pickle
import zipfile
from pathlib import Path
from typing import IO, Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from flax.traverse_util import flatten_dict

from xunet.errors import InputError

MAGIC = 0x1950A86A20F9469CFC6C  # the first of the old layout's five pickles
MOST_EXPANDED = 1_000_000
STORAGES = {
    "DoubleStorage": "float64",
    "FloatStorage": "float32",
    "HalfStorage": "float16",
    "BFloat16Storage": "bfloat16",
    "LongStorage": "int64",
    "IntStorage": "int32",
    "ShortStorage": "int16",
    "CharStorage": "int8",
    "ByteStorage": "uint8",
    "BoolStorage": "bool",
}
SKIPPED = {
    *(f"torch.{dtype}" for dtype in STORAGES.values()),
    *(f"torch.{name}" for name in ("Size", "Tensor", "device", "torch_version.TorchVersion")),
    *(f"__builtin__.{name}" for name in ("set", "bytes", "bytearray", "complex")),
    "_codecs.encode",
}
"""What a checkpoint may name beside its weights."""


class _Tensor(NamedTuple):
    """A view of the storage `key`, counted in elements."""

    key: str
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    def values(self, storage: np.ndarray) -> np.ndarray:
        """As float32."""
        last = self.offset + sum((n - 1) * s for n, s in zip(self.shape, self.strides, strict=True))
        if not (size := math.prod(self.shape)):
            return np.zeros(self.shape, np.float32)
        if last >= len(storage) or min((self.offset, *self.shape, *self.strides)) < 0:
            raise ValueError("a tensor reaches outside its storage")
        if size > max(len(storage), MOST_EXPANDED):
            raise ValueError(f"a tensor is expanded to over {MOST_EXPANDED:,} values")
        offset, *strides = (n * storage.itemsize for n in (self.offset, *self.strides))
        view = np.ndarray(self.shape, storage.dtype, storage.view(np.uint8), offset, strides)
        return np.array(view, np.float32, order="C")


def _tensor(*arguments: Any) -> _Tensor:
    if any(arguments[6:]):
        raise pickle.UnpicklingError("it holds a lazily negated tensor")
    return _Tensor(*arguments[:4])


class _Unpickler(pickle.Unpickler):
    """Builds containers and `_Tensor`s, and nothing else. It notes each storage's type."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file, encoding="utf-8")
        self.dtypes: dict[str, np.dtype] = {}

    def find_class(self, module: str, name: str) -> Any:
        match module, name:
            case "collections", "OrderedDict" | "Counter":
                return getattr(collections, name)
            case "torch._utils", "_rebuild_tensor" | "_rebuild_tensor_v2":
                return lambda *arguments: _tensor(*arguments)
            case "torch._tensor", "_rebuild_from_type_v2":
                return lambda rebuild, _, arguments, _attributes: rebuild(*arguments)
            case "torch._utils", "_rebuild_parameter" | "_rebuild_parameter_with_state":
                return lambda tensor, *_: tensor
            case _ if f"{module}.{name}" in SKIPPED:
                return lambda *_: None
            case "torch" | "torch.cuda", _ if name in STORAGES:
                return STORAGES[name]
        raise pickle.UnpicklingError(f"it holds a {module}.{name}")

    def persistent_load(self, identity: Any) -> str:
        _, dtype, key, _device, _count, *view = identity
        if dtype not in STORAGES.values() or any(view):
            raise pickle.UnpicklingError("it holds an unknown kind of storage")
        self.dtypes[key] = jnp.dtype(dtype)
        return key


def _zipped(file: IO[bytes]) -> tuple[Any, dict[str, np.ndarray]]:
    [folder] = zipfile.Path(file).iterdir()
    if (order := folder / "byteorder").exists() and order.read_text() != "little":
        raise ValueError("it is big-endian")
    reader = _Unpickler(io.BytesIO((folder / "data.pkl").read_bytes()))
    return reader.load(), {
        key: np.frombuffer((folder / "data" / key).read_bytes(), dtype)
        for key, dtype in reader.dtypes.items()
    }


def _unzipped(file: IO[bytes]) -> tuple[Any, dict[str, np.ndarray]]:
    """A header, the contents and the storages' keys, and then each storage after its length."""
    magic, _version, _system = (_Unpickler(file).load() for _ in range(3))
    if magic != MAGIC:
        raise ValueError("its header is not PyTorch's")
    reader, storages = _Unpickler(file), {}
    contents = reader.load()
    for key in _Unpickler(file).load():
        dtype, count = reader.dtypes[key], int.from_bytes(file.read(8), "little")
        storages[key] = np.frombuffer(file.read(count * dtype.itemsize), dtype, count)
    return contents, storages


def read_pytorch(path: Path) -> dict[str, np.ndarray]:
    """A saved state dictionary: its tensors as float32, and its words and flags.

    No code in the file is run. Nested dictionaries give dotted keys, from which the
    `module.` of several GPUs is removed.
    """
    if not path.is_file():
        raise InputError(f"{path} is not a file. Name a PyTorch checkpoint.")
    arrays = {}
    with path.open("rb") as file:
        try:
            contents, storages = (_zipped if file.peek(2)[:2] == b"PK" else _unzipped)(file)
            for keys, value in flatten_dict(dict(contents)).items():
                key = ".".join(str(part).removeprefix("module.") for part in keys)
                if isinstance(value, _Tensor):
                    arrays[key] = value.values(storages[value.key])
                elif isinstance(value, str | bool):
                    arrays[key] = np.array(value)
        except Exception as error:  # a damaged pickle can raise nearly anything
            raise InputError(
                f"{path} is damaged, or is not a plain PyTorch state dictionary ({error!r:.100}). "
                "Get an intact copy of the right file."
            ) from error
    return arrays
