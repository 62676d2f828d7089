"""Encrypt a kernel's messages where Jupyter can, and start it all the same where it cannot."""

import uuid
from pathlib import Path

import zmq
from jupyter_client.manager import KernelManager
from jupyter_core.paths import jupyter_runtime_dir
from traitlets.config import Config


def encryption() -> Config:
    """Settings for a Jupyter server, or for one kernel.

    "auto" leaves alone a kernel that cannot encrypt. But an older jupyter_client does not know
    the option, and a newer one refuses it if ZeroMQ was built without CURVE. Its kernels then
    warn of plain TCP, so they get Unix sockets, which are named after the connection file.
    """
    if not hasattr(KernelManager, "transport_encryption"):
        return Config()
    if zmq.has("curve"):
        return Config({"KernelManager": {"transport_encryption": "auto"}})
    name = Path(jupyter_runtime_dir(), f"kernel-{uuid.uuid4()}")
    if _can_bind(Path(f"{name}-ipc-1")):
        return Config({"KernelManager": {"transport": "ipc", "connection_file": f"{name}.json"}})
    return Config()


def _can_bind(path: Path) -> bool:
    """Not on every system or disk, nor with a path of more than about 100 characters."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with zmq.Context() as context, context.socket(zmq.PAIR) as probe:
            probe.bind(f"ipc://{path}")
        path.unlink(missing_ok=True)
    except (OSError, zmq.ZMQError):
        return False
    return True
