"""Start the app's server, or JupyterLab on a student's own copy of the lessons."""

import os
import socket
import threading
import time
import webbrowser
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import psutil

from cmdp_lab.folders import APP, LESSONS
from cmdp_lab.lesson_copies import copy_lessons
from cmdp_lab.ports import LOOPBACK, USUAL_PORT, answers, free_port


def app(port: int | None, open_browser: bool, classroom: bool, base_path: str = "") -> None:
    """Serve until Ctrl-C."""
    address = "0.0.0.0" if classroom else LOOPBACK
    port = free_port(address, port, usual=USUAL_PORT)
    place = f"{port}/{base_path}".rstrip("/")
    url = f"http://{LOOPBACK}:{place}"
    print(f"CMDP Lab is starting at {url}. Ctrl-C stops it.", flush=True)
    if classroom:
        urls = " or ".join(f"http://{host}:{place}" for host in _network_addresses())
        print("Classroom mode: anyone on this network can open it, with no password.")
        print(f"Tell the class: {urls}" if urls else "This machine is on no network.", flush=True)
    if open_browser:
        threading.Thread(target=_open_when_ready, args=[port, url], daemon=True).start()
    import click
    from streamlit.web import cli

    # Streamlit's own welcome would look up this machine's public address.
    flags = [f"--server.address={address}", f"--server.port={port}", "--server.headless=true"]
    flags += ["--logger.hideWelcomeMessage=true"]
    flags += [f"--server.baseUrlPath={base_path}"] if base_path else []
    with suppress(click.Abort):  # its name for Ctrl-C
        cli.main(["run", str(APP / "main.py"), *flags], standalone_mode=False)


def lessons(folder: Path, port: int | None, open_browser: bool) -> None:
    """Serve JupyterLab until Ctrl-C."""
    if metadata.version("ipywidgets").startswith("7."):  # allowed, as Colab has it
        raise ValueError(
            "JupyterLab cannot show the lessons' players with ipywidgets 7. "
            "Run pip install -U ipywidgets, and then this command again."
        )
    port = free_port(LOOPBACK, port, usual=8888)
    for note in copy_lessons(folder):
        print(note)
    print(f"Your copy of the lessons is in {folder.resolve()}. Your edits stay.", flush=True)
    from jupyterlab.labapp import LabApp

    from cmdp_lab.kernels import encryption
    from cmdp_lab.precompile import in_background

    flags = [
        f"--ServerApp.root_dir={folder.resolve()}",
        f"--ServerApp.ip={LOOPBACK}",
        f"--ServerApp.port={port}",
        f"--LabApp.open_browser={open_browser}",
        f"--LabApp.default_url={_first_page(folder)}",
        "--ServerApp.allow_root=True",  # as in a container; it still needs its token
    ]
    os.environ.setdefault("PYDEVD_DISABLE_FILE_VALIDATION", "1")  # ipykernel 6 warns needlessly
    with in_background():
        server = LabApp.initialize_server(flags, config=encryption())
        server.web_app.settings["page_config_hook"] = _without_announcements
        server.start()


def _first_page(folder: Path) -> str:
    """The first of our lessons that the folder has. A hand-out may have few of them, or none."""
    names = [path.name for path in LESSONS.glob("*.ipynb") if (folder / path.name).exists()]
    return f"/lab/tree/{min(names)}" if names else "/lab"


def _without_announcements(_handler: Any, page: dict[str, Any]) -> dict[str, Any]:
    """Leave out the plug-in that offers Jupyter's news and looks for updates."""
    disabled = [*page["disabledExtensions"], "@jupyterlab/apputils-extension:announcements"]
    return page | {"disabledExtensions": disabled}


def _network_addresses() -> list[str]:
    return [
        entry.address
        for entries in psutil.net_if_addrs().values()
        for entry in entries
        if entry.family == socket.AF_INET and not entry.address.startswith(("127.", "169.254."))
    ]


def _open_when_ready(port: int, url: str) -> None:
    while not answers(port):
        time.sleep(0.05)
    webbrowser.open(url)
