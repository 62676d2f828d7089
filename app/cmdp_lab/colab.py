"""A lesson that installs this package by itself, for Colab. We have no address of our own."""

import re
from typing import Any

NOTE = "**On Colab**"
"""What starts the paragraph, in a lesson's opening, that tells a student to install by hand."""

_LETTER = r"[\w.~:/?#@&=+%,-]"  # none that IPython or a shell would expand within quotes
_ADDRESS = re.compile(
    rf"git\+https?://{_LETTER}+|https?://{_LETTER}+\.(whl|zip|tar\.gz)([?#]{_LETTER}*)?"
)
_UPLOAD = re.compile(r"(?!.*://)(?:.*[/\\])?(\w[\w.+-]*\.whl)")

_CELL = """\
# Colab forgets what is installed. Where the course's package is there already, this does nothing.
{upload}from importlib.util import find_spec

if not find_spec("cmdp_core"):
    %pip install -q "{target}\""""


def install_cell(source: str) -> dict[str, Any]:
    """A bare name is refused: on PyPI it would be a stranger's package."""
    if _ADDRESS.fullmatch(source):
        code = _CELL.format(target=source, upload="")
    elif wheel := _UPLOAD.fullmatch(source):
        upload = f"# First upload {wheel[1]} under Files, in Colab's left margin.\n"
        code = _CELL.format(target=f"./{wheel[1]}", upload=upload)
    else:
        raise ValueError(
            "--colab takes a wheel's file name, the https:// address of a wheel or an archive, "
            f"or a git+https:// address, not {source!r}."
        )
    unrun: dict[str, Any] = {"execution_count": None, "metadata": {}, "outputs": []}
    return unrun | {"cell_type": "code", "id": "install", "source": code.splitlines(keepends=True)}


def with_install(cells: list[dict[str, Any]], source: str) -> list[dict[str, Any]]:
    """A lesson's cells, with one that installs from ``source`` in place of the opening's note."""
    opening, *rest = cells
    kept = [part for part in "".join(opening["source"]).split("\n\n") if not part.startswith(NOTE)]
    opening = opening | {"source": "\n\n".join(kept).splitlines(keepends=True)}
    return [opening, install_cell(source), *rest]
