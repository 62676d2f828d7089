"""Under ``cmdp-lab lessons``, start the app when a lesson's link is first followed."""

import asyncio
import atexit
import subprocess
from dataclasses import dataclass
from time import monotonic

from jupyter_server.base.handlers import JupyterHandler
from tornado import web

from cmdp_lab import ports
from cmdp_lab.hub import COMMAND, START_SECONDS

PATH = "open-app/"
"""Under Jupyter's base URL. ``links.js`` sends the links there."""


@dataclass
class App:
    """At most one process, on this machine's loopback address as ``cmdp-lab`` is."""

    process: subprocess.Popen[bytes] | None = None
    port: int = 0

    async def url(self) -> str:
        """Once the app answers there."""
        if self.process is None or self.process.poll() is not None:
            self.port = ports.free_port(ports.LOOPBACK, None, usual=ports.APP)
            # In a session of its own, it outlives a Ctrl-C that Jupyter is then told to ignore.
            command = [*COMMAND, f"--port={self.port}"]
            self.process = subprocess.Popen(command, start_new_session=True)
            atexit.register(self.process.terminate)
        deadline = monotonic() + START_SECONDS
        while not ports.answers(self.port):
            if self.process.poll() is not None or monotonic() > deadline:
                raise web.HTTPError(500, "The app did not start. Jupyter's terminal has the cause.")
            await asyncio.sleep(0.05)
        return f"http://{ports.LOOPBACK}:{self.port}"


class OpenApp(JupyterHandler):
    def initialize(self, app: App) -> None:
        self.app = app

    @web.authenticated
    async def get(self, page: str) -> None:
        self.redirect(f"{await self.app.url()}/{page}?{self.request.query}".removesuffix("?"))


def add_to(jupyter: web.Application) -> None:
    route = jupyter.settings["base_url"] + PATH + r"([\w-]*)"
    jupyter.add_handlers(".*", [(route, OpenApp, {"app": App()})])
    jupyter.settings.setdefault("page_config_data", {})["cmdpLabPath"] = PATH
