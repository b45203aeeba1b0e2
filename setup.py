"""Packaging. `xunet/data` and `xunet/configs` are links to the top-level folders."""

from pathlib import Path

from setuptools import find_packages, setup

setup(
    name="xunet",
    version="0.13.0",
    description="Gaze and head redirection with a 3D-aware diffusion model",
    long_description=Path("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license_expression="Apache-2.0",
    python_requires=">=3.14",
    packages=find_packages(include=["xunet", "xunet.*"]),
    package_data={"xunet": ["py.typed", "astronaut.png", "weights/**/*"]},
    install_requires=[
        "jax>=0.11",
        "flax>=0.12.13",  # earlier ones do not import on JAX 0.12.2
        "optax>=0.2.7",
        "orbax-checkpoint>=0.12",
        "tensorflow-datasets>=4.9.10",  # earlier ones contact Google's storage by default
        "grain>=0.2.19",
        "numpy>=2.1",
        "ml-collections>=1.1",
        "absl-py",
        "array-record",
        "av>=19.2",
        "dm-pix",
        "filelock",
        "h5py",
        "huggingface-hub",
        "matplotlib",
        "opencv-python-headless>=5.1",
        "pi-heif",
        "pillow>=11",
        "platformdirs",
        "pooch",
        "safetensors",
        "tensorboardX",
        "tifffile",
        "tqdm",
    ],
    extras_require={
        "cuda12": ["jax[cuda12]"],
        "cuda13": ["jax[cuda13]"],
        "dev": ["hypothesis", "import-linter", "mypy", "pytest", "ruff", "scikit-image"],
    },
    entry_points={"console_scripts": ["xunet = xunet.cli.main:main"]},
)
