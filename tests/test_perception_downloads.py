"""Getting the outside files, against a server on loopback."""

import dataclasses
import functools
import hashlib
import http.server
import os
import threading

import numpy as np
import pytest

from xunet.downloads import download_all
from xunet.errors import InputError
from xunet.perception import downloads
from xunet.perception.downloads import read_safetensors
from xunet.perception.lpips import load_lpips

CONTENT = b"weights"
SHA256 = hashlib.sha256(CONTENT).hexdigest()
HUB_FILE = downloads.HubFile("makers/net", "0" * 40, SHA256, "some terms")


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    (tmp_path / "models").mkdir()
    monkeypatch.setenv("XUNET_MODELS", str(tmp_path / "models"))
    monkeypatch.setenv("XUNET_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(
        downloads, "read_pytorch", lambda path: {"w": np.fromfile(path, dtype=np.uint8)}
    )


@pytest.fixture
def file(tmp_path):
    """A file that the server offers, from `tmp_path / "net.pth"`."""
    (tmp_path / "net.pth").write_bytes(CONTENT)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/net.pth"
        yield downloads.PyTorchFile(url, SHA256, "some terms")
        server.shutdown()


def test_downloads_and_converts_once(file, tmp_path, monkeypatch):
    path = file.get()
    assert path.is_relative_to(tmp_path / "cache")
    assert read_safetensors(path)["w"].tobytes() == CONTENT
    (tmp_path / "net.pth").unlink()
    monkeypatch.delattr(downloads, "read_pytorch")
    assert file.get() == path


def test_a_wrong_download_is_refused_and_not_kept(file, tmp_path):
    (tmp_path / "net.pth").write_bytes(b"something else")
    with pytest.raises(InputError, match="wrong SHA-256"):
        file.get()
    assert not list((tmp_path / "cache" / "downloads").iterdir())


def test_the_models_folder_comes_first_and_is_checked(file, tmp_path):
    (tmp_path / "net.pth").unlink()
    for supplied in file, HUB_FILE:
        (tmp_path / "models" / supplied.name).write_bytes(b"something else")
        with pytest.raises(InputError, match=f"{supplied.name} has the wrong SHA-256"):
            supplied.get()
        (tmp_path / "models" / supplied.name).write_bytes(CONTENT)
        assert supplied.get().is_file()


def test_lpips_without_weights_names_the_file_its_address_and_its_terms(
    file, tmp_path, monkeypatch
):
    (tmp_path / "net.pth").unlink()
    monkeypatch.setattr(downloads, "LPIPS_ALEX", file)
    with pytest.raises(InputError, match=f"net.pth.*{file.url}.*XUNET_MODELS.*some terms"):
        load_lpips("alex")


def test_the_hub_gets_no_token_and_no_telemetry(monkeypatch):
    def offline(repository, name, *, revision, token):
        asked.append((revision, token, os.environ["HF_HUB_DISABLE_TELEMETRY"]))
        raise ConnectionError

    asked = []
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "0")
    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    with pytest.raises(InputError, match=r"net\.safetensors.*makers/net.*some terms"):
        HUB_FILE.get()
    assert asked == [(HUB_FILE.revision, False, "1")]


def test_download_all_gets_what_it_can_and_names_the_rest(file, tmp_path):
    absent = dataclasses.replace(file, url=file.url.replace("net.pth", "absent.pth"))
    with pytest.raises(InputError, match=r"Not ready: absent\.pth\. "):
        download_all([absent, file])
    (tmp_path / "net.pth").unlink()
    assert download_all([file]) == [tmp_path / "cache" / "downloads" / "net.safetensors"]
