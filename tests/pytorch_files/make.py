"""Writes the two files beside it. They were made with PyTorch 2.16."""

from collections import OrderedDict
from pathlib import Path

import torch

grid = torch.arange(24.0).reshape(4, 6)
state = OrderedDict({"module.whole": grid, "module.view": grid[1:, ::2].T})
state._metadata = {"": {"version": 1}}
contents = {
    "state": state,
    "half": grid.half(),
    "bfloat": grid.bfloat16(),
    "parameter": torch.nn.Parameter(grid.double()),
    "count": torch.tensor(7),
    "empty": torch.zeros(0, 3),
    "buffer": torch.nn.Buffer(grid.clone()),
    "expanded": torch.tensor(7.0).expand(3),
    "options": {
        "type": grid.dtype,
        "word": "é",
        "flag": True,
        "rate": 0.1,
        "size": grid.shape,
        "on": grid.device,
    },
}
for name, zipped in (("zipped.pt", True), ("unzipped.pt", False)):
    torch.save(contents, Path(__file__).with_name(name), _use_new_zipfile_serialization=zipped)
