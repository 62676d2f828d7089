"""A Plotly figure as PDF, SVG or PNG, drawn by Kaleido in the computer's own Chrome."""

import warnings
from pathlib import Path
from typing import Any

FORMATS = ("pdf", "svg", "png")
DOTS_A_PIXEL = 4
"""A PNG has this many dots along each pixel of its figure: 384 to the inch."""

_NO_KALEIDO = 'To write PDF, SVG or PNG, install Kaleido: pip install "kaleido>=1.5".'
_NO_BROWSER = "To write PDF, SVG or PNG, install Chrome or Chromium, or run plotly_get_chrome."


def format_of(path: Path) -> str:
    kind = path.suffix.lower().removeprefix(".")
    if kind not in FORMATS:
        raise ValueError(f"path must end in .html, .pdf, .svg or .png, not {path.name!r}.")
    return kind


def render(figure: Any, kind: str) -> bytes:
    """What ``figure.to_image`` does, but that would fetch MathJax from the network."""
    try:
        with warnings.catch_warnings():  # Plotly 5 cannot call Kaleido, but we do so ourselves
            warnings.filterwarnings("ignore", r"\s*Warning: You have Plotly version")
            from kaleido import calc_fig_sync  # type: ignore
            from kaleido.errors import BrowserFailedError, ChromeNotFoundError  # type: ignore
    except ImportError:
        raise RuntimeError(_NO_KALEIDO) from None
    size = {"width": figure.layout.width, "height": figure.layout.height}
    options = size | {"format": kind, "scale": DOTS_A_PIXEL if kind == "png" else 1}
    try:
        return calc_fig_sync(figure.to_dict(), opts=options, kopts={"mathjax": False})
    except ChromeNotFoundError:
        raise RuntimeError(_NO_BROWSER) from None
    except BrowserFailedError as error:
        raise RuntimeError(f"The browser did not start. {_NO_BROWSER}") from error
