"""Markdown and notebooks as HTML. Formulas become MathML, which browsers draw by themselves."""

import html
import os
import re
import tempfile
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

import nbclient
import nbformat
from latex2mathml.converter import convert
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath

from cmdp_core.viz.topic import Preset, Topic
from cmdp_core.viz.widget import EMBED_SETTING
from cmdp_lab import colab
from cmdp_lab.kernels import encryption
from cmdp_lab.pages import load
from cmdp_lab.site import recordings

_FOR_A_KERNEL = re.compile(
    rf"^({re.escape(colab.NOTE)}|If (the|a) links? finds? no app).*", re.MULTILINE
)
"""Paragraphs on installing and on starting the app, which a reader of the site has no need of."""

_TIGHT = 'lspace="0" rspace="0"'
_MENDS = (
    # Of two bars, only one that opens the formula would stretch, and the other be spaced apart.
    ("<mo>(&#x02016;|&#x0007C;)", rf'<mo stretchy="false" {_TIGHT}>\1'),
    # Likewise a \big bar. A \big bracket with an exponent grows only in a row of its own.
    ("(?<=<msup>)<mo minsize.*?</mo>", r"<mrow>\g<0><mi></mi></mrow>"),
    ("<mo minsize", f'<mo stretchy="true" symmetric="true" {_TIGHT} minsize'),
    # Functions' names, and some relations, would run into their neighbours.
    ("<mi>(log|exp|det|sin|cos)</mi>", r'<mo lspace=".17em" rspace=".17em">\1</mo>'),
    ("<mi>(&#x02AAF;|&#x02AB0;|:)</mi>", r"<mo>\1</mo>"),
    ("<mi>(~|&#x0007E;)</mi>", "<mo>∼</mo>"),
    # A slash, and a minus sign after a bracket, would be spaced as if they stood between terms.
    ("<mo>(?=&#x0002F;)", f"<mo {_TIGHT}>"),
    (r"((?:&#x00028;|\()</mo>)<mo>(?=&#x02212;)", rf"\1<mo {_TIGHT}>"),
)


def mathml(formula: str, display: str = "inline") -> str:
    """Browsers know only MathML Core, so some of what the converter writes needs mending."""
    # It turns \mathbb{E} into 𝔼, but \mathbb E into an attribute that Core has dropped.
    text = convert(re.sub(r"(\\math(?:bb|cal|bf)) (\w)", r"\1{\2}", formula), display=display)
    for written, mended in _MENDS:
        text = re.sub(written, mended, text)
    return text


class _Renderer(IPythonRenderer):
    def inline_math(self, body: str) -> str:
        return mathml(body)

    def block_math(self, body: str) -> str:
        return mathml(body, display="block")

    def latex_environment(self, name: str, body: str) -> str:
        return self.block_math(f"\\begin{{{name}}}{body}\\end{{{name}}}")

    def link(self, text: str, url: str, title: str | None = None) -> str:
        """Links to lessons and to the running app go to their copies in the site."""
        if app := re.match(r"http://(?:127\.0\.0\.1|localhost):\d+/?([\w-]*)\??(.*)", url):
            url = f"../pages/{_picture_for(load(app[1] or 'start'), app[2])}"
        return super().link(text, re.sub(r"\.ipynb\b", ".html", url), title)


def picture_name(topic: Topic, preset: Preset) -> str:
    return f"{topic.key}--{preset.key}.html"


def _picture_for(topic: Topic, query: str) -> str:
    """Most pages have only presets: the link's own, or else the first with all that it sets."""
    if topic.key == recordings.TOPIC:
        return f"{topic.key}.html?{query}".rstrip("?")
    wanted = dict(parse_qsl(html.unescape(query)))
    for preset in topic.presets:
        offered = topic.to_query(topic.values(preset.key)) | {"preset": preset.key}
        if wanted.items() <= offered.items():
            return picture_name(topic, preset)
    return f"{topic.key}.html"


def markdown(text: str) -> str:
    return MarkdownWithMath(_Renderer(escape=False, exclude_anchor_links=True)).render(text)


def lesson_title(path: Path) -> str:
    return nbformat.read(path, 4).cells[0].source.splitlines()[0].lstrip("# ")


def executed_lesson(path: Path) -> str:
    """Run a notebook in a scratch folder. Its players become offline ones."""
    notebook = nbformat.read(path, 4)
    with tempfile.TemporaryDirectory() as scratch:
        client = nbclient.NotebookClient(
            notebook, timeout=1800, store_widget_state=False, config=encryption()
        )
        switches = EMBED_SETTING, "TQDM_DISABLE", "PYDEVD_DISABLE_FILE_VALIDATION"
        client.execute(cwd=scratch, env=os.environ | dict.fromkeys(switches, "1"))
    return "\n".join(map(_cell, notebook.cells))


def _cell(cell: Any) -> str:
    if cell.cell_type != "code":
        return markdown(_FOR_A_KERNEL.sub("", cell.source))
    return _Renderer().block_code(cell.source, "python") + "".join(map(_output, cell.outputs))


def _output(output: Any) -> str:
    data = {"text/plain": output.text} if output.output_type == "stream" else output.data
    if "text/html" in data:
        return f'<div class="output">{data["text/html"]}</div>'
    if "text/markdown" in data:
        return markdown(data["text/markdown"])
    text = data.get("text/plain")
    return f'<pre class="output">{html.escape(text)}</pre>' if text else ""
