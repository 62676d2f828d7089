"""Markdown and notebooks as HTML. Formulas become MathML, which browsers draw by themselves."""

import html
import os
import re
import tempfile
from pathlib import Path
from typing import Any

import nbclient
import nbformat
from latex2mathml.converter import convert
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from traitlets.config import Config

from cmdp_core.viz.widget import EMBED_SETTING

_ENCRYPTED = Config({"KernelManager": {"transport_encryption": "auto"}})


class _Renderer(IPythonRenderer):
    def inline_math(self, body: str) -> str:
        return convert(body)

    def block_math(self, body: str) -> str:
        return convert(body, display="block")

    def latex_environment(self, name: str, body: str) -> str:
        return self.block_math(f"\\begin{{{name}}}{body}\\end{{{name}}}")

    def link(self, text: str, url: str, title: str | None = None) -> str:
        """Links to lessons and to the running app go to their copies in the site."""
        if page := re.match(r"http://(?:127\.0\.0\.1|localhost):\d+/?([\w-]*)", url):
            url = f"../pages/{page[1] or 'start'}.html"
        return super().link(text, re.sub(r"\.ipynb\b", ".html", url), title)


def markdown(text: str) -> str:
    return MarkdownWithMath(_Renderer(escape=False, exclude_anchor_links=True)).render(text)


def lesson_title(path: Path) -> str:
    return nbformat.read(path, 4).cells[0].source.splitlines()[0].lstrip("# ")


def executed_lesson(path: Path) -> str:
    """Run a notebook in a scratch folder. Its players become offline ones."""
    notebook = nbformat.read(path, 4)
    with tempfile.TemporaryDirectory() as scratch:
        client = nbclient.NotebookClient(
            notebook, timeout=1800, store_widget_state=False, config=_ENCRYPTED
        )
        client.execute(cwd=scratch, env=os.environ | {EMBED_SETTING: "1", "TQDM_DISABLE": "1"})
    return "\n".join(map(_cell, notebook.cells))


def _cell(cell: Any) -> str:
    if cell.cell_type != "code":
        return markdown(cell.source)
    return _Renderer().block_code(cell.source, "python") + "".join(map(_output, cell.outputs))


def _output(output: Any) -> str:
    data = {"text/plain": output.text} if output.output_type == "stream" else output.data
    if "text/html" in data:
        return f'<div class="output">{data["text/html"]}</div>'
    if "text/markdown" in data:
        return markdown(data["text/markdown"])
    text = data.get("text/plain")
    return f'<pre class="output">{html.escape(text)}</pre>' if text else ""
