"""Serve the app on a Unix socket. Streamlit's own command refuses one, so uvicorn runs it."""

import errno
import runpy
import socket
from contextlib import chdir
from pathlib import Path

import uvicorn
from starlette.requests import Request
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from streamlit import config

from cmdp_lab.folders import APP

JUPYTERS_KEYS = ("token", "redirects")
"""What Binder and JupyterHub add to an address on the way in."""


def serve(path: Path, base_path: str) -> None:
    """Until a signal. Streamlit's checks of origin and of forged requests stay on."""
    with _bound(path) as listener:
        options = {"server.headless": True, "server.baseUrlPath": base_path}
        with chdir(APP):  # where .streamlit/config.toml is
            config.get_config_options(force_reparse=True, options_from_flags=options)
        app = _without_jupyters_keys(runpy.run_path(str(APP / "main.py"))["app"])
        settings = uvicorn.Config(app, log_level="warning", ws_per_message_deflate=False)
        uvicorn.Server(settings).run([listener])


def _without_jupyters_keys(app: ASGIApp) -> ASGIApp:
    """A page would take them for settings. By now the browser has Jupyter's cookie."""

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        redirect = _tidied(Request(scope)) if scope["type"] == "http" else None
        await (redirect or app)(scope, receive, send)

    return answer


def _tidied(request: Request) -> RedirectResponse | None:
    """The address is relative, since the proxy has cut its own path off ours."""
    is_page = "text/html" in request.headers.get("accept", "")
    if not (is_page and any(key in request.query_params for key in JUPYTERS_KEYS)):
        return None
    url = request.url.remove_query_params(JUPYTERS_KEYS)
    return RedirectResponse(f"./{url.path.rpartition('/')[2]}?{url.query}".removesuffix("?"))


def _bound(path: Path) -> socket.socket:
    """A socket that its owner alone may open."""
    with socket.socket(socket.AF_UNIX) as probe:
        if path.is_socket() and probe.connect_ex(str(path)) == errno.ECONNREFUSED:
            path.unlink()  # left by an app that has ended
    listener = socket.socket(socket.AF_UNIX)
    try:
        listener.bind(str(path))
    except OSError as error:
        listener.close()
        raise ValueError(f"Cannot serve on {path}: {error}.") from None
    path.chmod(0o600)  # nobody can connect until uvicorn listens
    return listener
