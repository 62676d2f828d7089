"""Encrypt a kernel's messages where Jupyter can, and start it all the same where it cannot."""

import zmq
from jupyter_client.manager import KernelManager
from traitlets.config import Config


def encryption() -> Config:
    """Settings for whatever starts kernels.

    "auto" leaves alone a kernel that cannot encrypt. But an older jupyter_client does not know
    the option, and a newer one refuses it if ZeroMQ was built without CURVE.
    """
    if hasattr(KernelManager, "transport_encryption") and zmq.has("curve"):
        return Config({"KernelManager": {"transport_encryption": "auto"}})
    return Config()
