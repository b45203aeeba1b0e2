"""Fields that stored configs may lack, each with the value that leaves such a model as it was."""

from typing import Any

ADDED: dict[str, dict[str, dict[str, Any]]] = {
    "xunet": {
        "model": {"mirror": False, "remat": False, "latent": "none"},
        "loss": {"identity": 0.0, "shape": 0.0, "slack": 0},
        "frozen": {"arcface": "", "deca": ""},
    },
}


def completed(config: dict[str, Any]) -> dict[str, Any]:
    """A config, as nested dictionaries, with every field that its method has today."""
    added = ADDED.get(config.get("method", ""), {})
    return config | {name: fields | config.get(name, {}) for name, fields in added.items()}
