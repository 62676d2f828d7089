"""Find a port for a server, and tell when it has opened."""

import socket
from contextlib import suppress

LOOPBACK = "127.0.0.1"
USUAL_PORT = 8501
USUAL_APP = f"http://{LOOPBACK}:{USUAL_PORT}/"
"""Where the links of the lessons and the manual expect the app."""


def free_port(address: str, wanted: int | None, *, usual: int) -> int:
    """The port that was asked for, or else the first free one from the usual one up."""
    if wanted is not None and not 0 < wanted < 65536:
        raise ValueError(f"--port must be from 1 to 65535, not {wanted}.")
    for port in [wanted] if wanted else range(usual, usual + 100):
        with suppress(OSError), socket.create_server((address, port)):
            return port
    raise ValueError(
        f"Port {wanted or usual} is in use or not allowed; choose another with --port."
    )


def answers(port: int) -> bool:
    with suppress(OSError), socket.create_connection((LOOPBACK, port), timeout=0.1):
        return True
    return False
