"""Serve the app on a Unix socket. Streamlit's own command refuses one, so uvicorn runs it."""

import runpy
import socket
from contextlib import chdir
from pathlib import Path

import uvicorn
from streamlit import config

from cmdp_lab.folders import APP


def serve(path: Path, base_path: str) -> None:
    """Until a signal. Streamlit's checks of origin and of forged requests stay on."""
    with _bound(path) as listener:
        options = {"server.headless": True, "server.baseUrlPath": base_path}
        with chdir(APP):  # where .streamlit/config.toml is
            config.get_config_options(force_reparse=True, options_from_flags=options)
        app = runpy.run_path(str(APP / "main.py"))["app"]
        settings = uvicorn.Config(app, log_level="warning", ws_per_message_deflate=False)
        uvicorn.Server(settings).run([listener])


def _bound(path: Path) -> socket.socket:
    """A socket that its owner alone may open."""
    if path.is_socket():  # from before a restart
        path.unlink()
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(str(path))
    path.chmod(0o600)  # nobody can connect until uvicorn listens
    return listener
