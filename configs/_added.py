"""Fields that stored configs may lack, each with the value that leaves such a model as it was."""

from typing import Any

ADDED: dict[str, dict[str, dict[str, Any]]] = {
    "xunet": {
        "model": {"mirror": False, "remat": False, "latent": "none", "rigid": False},
        "loss": {
            "identity": 0.0,
            "shape": 0.0,
            "slack": 0,
            "blend": 0.0,
            "late_blend": 0.0,
            "late_erasure": 0.0,
            "late_from": 0,
            "jitter": False,
        },
        "train": {"muon": False},
        "frozen": {"arcface": "", "deca": ""},
    },
    "estimator": {"train": {"distort": False, "glasses": 0.0, "muon": False}},
}
REMOVED = {"diffusion": ("pose_offset",)}
"""Fields of training alone that no longer exist."""


def completed(config: dict[str, Any]) -> dict[str, Any]:
    """A config, as nested dictionaries, with just the fields that its method has today."""
    for name in REMOVED.keys() & config.keys():
        config = config | {name: {k: v for k, v in config[name].items() if k not in REMOVED[name]}}
    added = ADDED.get(config.get("method", ""), {})
    return config | {name: fields | config.get(name, {}) for name, fields in added.items()}
