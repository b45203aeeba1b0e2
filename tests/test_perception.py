"""The estimator networks, against ST-ED's numbers, and the import of their weights."""

from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import perception_inputs as inputs
import pytest
from flax import nnx
from perception_inputs import REFERENCE

from xunet.errors import InputError
from xunet.perception import downloads, weights
from xunet.perception.resnet import Block, ResNetEstimator
from xunet.perception.vgg import VggEstimator
from xunet.perception.weights import estimator_from_arrays, load_imagenet

SOURCE = Path("estimator.pth.tar")
NETWORKS = {"vgg16": VggEstimator, "resnet50": ResNetEstimator}


@pytest.fixture(scope="module")
def states():
    return {"vgg16": inputs.vgg_estimator(), "resnet50": inputs.resnet_estimator()}


def abstract(kind):
    return nnx.eval_shape(lambda: NETWORKS[kind](rngs=nnx.Rngs(0)))


@pytest.mark.parametrize(("kind", "count"), [("vgg16", 14_751_940), ("resnet50", 23_516_228)])
def test_parameter_counts(kind, count):
    assert sum(p.size for p in jax.tree.leaves(nnx.state(abstract(kind), nnx.Param))) == count


@pytest.mark.parametrize("kind", NETWORKS)
def test_imported_estimators_agree_with_sted(states, kind):
    found, model = estimator_from_arrays(states[kind], SOURCE)
    angles = nnx.jit(lambda model, x: model(x))(model, inputs.images(2, 50))
    assert found == kind
    np.testing.assert_allclose(angles, REFERENCE[kind], atol=1e-4)


def test_resnet_trains_on_four_devices_as_pytorch_does_on_one(states):
    graph, state = nnx.split(estimator_from_arrays(states["resnet50"], SOURCE)[1])

    def forward(state, images):
        model = nnx.merge(graph, state, copy=True)
        angles = model(images, "devices")
        norm = model.trunk.stages[-1][-1].units[-1].norm
        return angles[0], norm.mean[:4], norm.var[:4]

    images = inputs.images(4, 32)[:, None]
    angles, means, variances = jax.pmap(forward, "devices", in_axes=(None, 0))(state, images)
    expected = REFERENCE["resnet50_training"]
    np.testing.assert_allclose(angles, expected["angles"], atol=1e-4)
    np.testing.assert_allclose(means, [expected["last_mean"]] * 4, atol=1e-4)
    np.testing.assert_allclose(variances, [expected["last_var"]] * 4, atol=1e-4)


def test_four_devices_match_one_in_gradients_and_statistics():
    block = nnx.eval_shape(lambda: Block(3, 2, stride=2, bottleneck=True, rngs=nnx.Rngs(0)))
    graph, *shapes = nnx.split(block, nnx.Param, nnx.BatchStat)
    rng = np.random.default_rng(0)
    params, statistics = jax.tree.map(lambda x: rng.normal(size=x.shape).astype("f"), shapes)

    def loss(params, images):
        model = nnx.merge(graph, params, statistics, copy=True)
        return jnp.sin(model(images, "devices")).mean(), nnx.state(model, nnx.BatchStat)

    def step(images):
        gradients, updated = jax.grad(loss, has_aux=True)(params, images)
        return jax.lax.pmean(gradients, "devices"), updated

    one, four = (
        jax.tree.leaves(jax.pmap(step, "devices")(inputs.images(8, 6).reshape(n, -1, 6, 6, 3)))
        for n in (1, 4)
    )
    for alone, shared in zip(one, four, strict=True):
        assert np.abs(alone).max() > 1e-4
        np.testing.assert_allclose(shared, np.repeat(np.asarray(alone), 4, axis=0), atol=1e-5)


def test_vgg_refuses_images_that_its_pools_would_empty():
    with pytest.raises(InputError, match=r"31 px.*32 px"):
        abstract("vgg16")(inputs.images(1, 31))


@pytest.mark.parametrize(
    ("key", "value", "fault"),
    [
        ("vgg16.0.bias", None, "is missing"),
        ("resnet50.bn1.running_var", None, "is missing"),
        ("vgg16.0.weight", np.zeros((3, 3, 3, 64)), r"has shape .*, not \(64, 3, 3, 3\)"),
        ("resnet50.bn1.weight", np.full(64, np.nan), "holds NaN"),
    ],
)
def test_a_bad_key_is_named(states, key, value, fault):
    state = states[key.partition(".")[0]] | {key: value}
    with pytest.raises(InputError, match=f"{SOURCE}, {key} {fault}"):
        estimator_from_arrays({k: v for k, v in state.items() if v is not None}, SOURCE)


@pytest.mark.parametrize(("kind", "prefix"), [("vgg16", "features"), ("resnet50", "")])
def test_imagenet_fills_the_whole_trunk_and_nothing_else(states, kind, prefix, monkeypatch):
    state = {k.replace(kind, prefix).lstrip("."): v for k, v in states[kind].items()}
    monkeypatch.setattr(downloads.HubFile, "get", lambda file: Path(file.name))
    monkeypatch.setattr(
        weights, "read_safetensors", {Path(f"{kind}.tv_in1k.safetensors"): state}.get
    )
    model = abstract(kind)
    load_imagenet(model)
    for path, variable in nnx.to_flat_state(nnx.state(model)):
        assert isinstance(variable.get_value(), jax.Array) == (path[0] == "trunk")
