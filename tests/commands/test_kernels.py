"""A real kernel starts with our settings, and is encrypted just where all of Jupyter can be."""

import tempfile
from pathlib import Path

import nbformat
import pytest
import zmq
from ipykernel.kernelspec import write_kernel_spec
from jupyter_client.manager import KernelManager
from nbclient import NotebookClient

from cmdp_lab.kernels import encryption

pytestmark = pytest.mark.slow


@pytest.fixture
def start(tmp_path, monkeypatch):
    """``start(**overrides)`` runs a kernel. Gives its specification, and how it was connected."""

    def run(**overrides):
        spec = Path(write_kernel_spec(str(tmp_path / "kernels" / "ours"), overrides))
        cell = nbformat.v4.new_code_cell("import ipykernel; print(ipykernel.get_connection_info())")
        notebook = nbformat.v4.new_notebook(cells=[cell])
        NotebookClient(notebook, kernel_name="ours", config=encryption()).execute(cwd=tmp_path)
        return (spec / "kernel.json").read_text(), notebook.cells[0].outputs[0].text

    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    with tempfile.TemporaryDirectory() as short:
        monkeypatch.setenv("JUPYTER_RUNTIME_DIR", short)
        yield run


@pytest.mark.parametrize("has_curve", {zmq.has("curve"), False})
def test_a_kernel_starts_with_no_warning(has_curve, start, monkeypatch, caplog, capfd):
    monkeypatch.setattr(zmq, "has", lambda _: has_curve)
    spec, connection = start()
    possible = has_curve and "curve" in spec and hasattr(KernelManager, "curve_publickey")
    assert ("curve_publickey" in connection) == possible
    assert "encryption" not in caplog.text + capfd.readouterr().err


def test_a_kernel_that_offers_no_encryption_starts(start):
    assert "curve_publickey" not in start(metadata={})[1]


def test_a_kernel_starts_with_neither_curve_nor_room_for_a_socket(start, monkeypatch, tmp_path):
    monkeypatch.setattr(zmq, "has", lambda _: False)
    monkeypatch.setenv("JUPYTER_RUNTIME_DIR", str(tmp_path / ("long" * 30)))
    assert '"tcp"' in start()[1]
