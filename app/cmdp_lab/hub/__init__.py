"""The app beside Jupyter. Every Jupyter server with the proxy imports this file: keep it light."""

import os
import sys
from pathlib import Path
from typing import Any

COMMAND = [sys.executable, "-P", "-m", __name__, "--no-browser"]
"""With -P, a student's own ``random.py`` in Jupyter's folder is not taken for Python's."""

START_SECONDS = 120
"""A whole class may start at once, and a course's learners are compiled before the app opens."""


def server_process() -> dict[str, Any]:
    """How jupyter-server-proxy starts the app.

    Any user of a machine can connect to a port on it, so the app gets a Unix socket, in a folder
    that the proxy keeps private. Windows has no such sockets, and no JupyterHub either.
    """
    has_sockets = sys.platform != "win32"
    command = [part.replace("{", "{{").replace("}", "}}") for part in COMMAND + _course()]
    return {
        "command": [*command, "--socket={unix_socket}" if has_sockets else "--port={port}"],
        "unix_socket": has_sockets,
        "timeout": START_SECONDS,
        "launcher_entry": {
            "title": "CMDP Lab",
            "icon_path": str(Path(__file__).with_name("icon.svg")),
        },
    }


def _course() -> list[str]:
    folder = os.environ.get("CMDP_LAB_COURSE")
    return [f"--course={folder}"] if folder else []
