"""The player in plain HTML, which needs no Python and no network."""

import html
import json
from pathlib import Path
from typing import Any

from cmdp_core.viz import player
from cmdp_core.viz.palette import HUES

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<link rel="icon" href="data:,">
<style>
  html {{ color-scheme: light dark; }}
  body {{ margin: 0 20px; color: light-dark({ink}); background: light-dark({paper}); }}
  h1 {{ margin: 14px 0 4px; font: 700 26px "Segoe UI", Helvetica, Arial, sans-serif; }}
  body > p {{ margin: 0 0 10px; font: 15px "Segoe UI", Helvetica, Arial, sans-serif; }}
</style>
<body>
<h1>{title}</h1>
<p>{subtitle}</p>
{script}
{body}
</body>
</html>
"""

_IN_PLACE = """<div><noscript>This picture needs JavaScript.</noscript><script>{{
const parent = document.currentScript.parentElement;
if (window.cmdpLab) {{
{script}
}} else {{
  parent.role = "alert";
  parent.append("The player could not be loaded: its script is missing, or did not run.");
}}
}}</script></div>"""


def literal(value: Any) -> str:
    """``value`` in JavaScript, safe inside a script tag."""
    return json.dumps(value).replace("<", "\\u003c")


def in_place(script: str) -> str:
    """An element, which ``script`` knows as ``parent``. Without the library it says so instead."""
    return _IN_PLACE.format(script=script)


def embed(message: Any, *, owns_page: bool = False) -> str:
    """A player for any page that has already loaded ``player.library()``."""
    host = literal({"ownsPage": owns_page})
    return in_place(f"cmdpLab.mount(parent, {host}).show({literal(message)});")


def page(message: Any, title: str = "CMDP Lab", *, library_url: str | None = None) -> str:
    """A whole page for one player."""
    body = embed(message, owns_page=True)
    return document(title, message["settings"], body, library_url=library_url)


def document(title: str, subtitle: str, body: str, *, library_url: str | None = None) -> str:
    """A page around ``body``. Players bring the library, 5 MB, unless it is at ``library_url``."""
    if "cmdpLab" not in body:
        script = ""
    elif library_url is None:
        script = "<script>" + player.library().replace("</script", "<\\/script") + "</script>"
    else:
        script = f'<script src="{html.escape(library_url)}"></script>'
    return _PAGE.format(
        title=html.escape(title),
        subtitle=html.escape(subtitle),
        ink=", ".join(HUES["ink"]),
        paper=", ".join(HUES["paper"]),
        script=script,
        body=body,
    )


def is_html(path: Path) -> bool:
    return path.suffix.lower() in (".html", ".htm", "")


def html_path(name: str, path: str | Path) -> Path:
    """``path``, unless its suffix promises something other than the HTML that we write."""
    path = Path(path).expanduser()
    if not is_html(path):
        raise ValueError(f"{name} must end in .html, the only format written, not {path.name!r}.")
    return path
