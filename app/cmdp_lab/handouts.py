"""The lessons to hand out: without their worked solutions, or ready for Colab or a hub."""

import json
import re
from pathlib import Path

from cmdp_core.viz.files import write_whole
from cmdp_lab.colab import with_install
from cmdp_lab.folders import LESSONS
from cmdp_lab.ports import USUAL_APP

SOLUTION = "<summary><b>Solution</b></summary>"
"""What heads the cell of a worked solution. A theorem's folded proof has another title."""

MARK = "cmdp_lab_handout"
"""A key in a hand-out's metadata. It travels with the file, however that reaches a student."""

_SEARCHED = ("*.ipynb", ".ipynb_checkpoints/*.ipynb", ".cmdp-lab/*/*.ipynb")


def write_handouts(
    folder: Path, *, solutions: bool = False, colab: str | None = None, app_at: str | None = None
) -> list[str]:
    """Add the lessons that ``folder`` lacks, and replace no file. Returns lines to print.

    ``colab`` is the wheel or git address from which each lesson is to install this package.
    ``app_at`` is where their links are to find the app.
    """
    app = USUAL_APP if app_at is None else _checked_address(app_at)
    if not solutions:
        _refuse_solutions(folder)
    elif handout := first_handout(folder):
        raise ValueError(f"{handout} has no solutions, and these would. Name another folder.")
    notes = []
    for lesson in sorted(LESSONS.glob("*.ipynb")):
        copy, fresh = folder / lesson.name, _fresh(lesson, solutions, colab, app)
        if not (copy.exists() or copy.is_symlink()):
            write_whole(copy, fresh)
        elif not copy.is_file() or copy.read_bytes() != fresh:
            notes.append(f"{copy.name} is kept, but differs from a fresh hand-out. Look it over.")
    return [*notes, f"The lessons to hand out are in {folder.resolve()}."]


def first_handout(folder: Path) -> Path | None:
    return next(filter(is_handout, sorted(folder.glob("*.ipynb"))), None)


def is_handout(path: Path) -> bool:
    try:
        return MARK in json.loads(path.read_bytes())["metadata"]
    except (OSError, ValueError, KeyError, TypeError):
        return False


def _checked_address(address: str) -> str:
    """With one slash at its end. A bracket or a quotation mark would end a lesson's link."""
    if not re.fullmatch(r"(https?:/)?/[\w.~:/@+%-]+", address.strip()):
        raise ValueError(
            "--app-at takes the address of the app's start page, with no query, such as "
            f"/hub/user-redirect/cmdp-lab/ or https://example.edu/lab/, not {address!r}."
        )
    return address.strip().rstrip("/") + "/"


def _fresh(lesson: Path, solutions: bool, colab: str | None, app: str) -> bytes:
    notebook = json.loads(lesson.read_text(encoding="utf-8").replace(USUAL_APP, app))
    if not solutions:
        notebook["cells"] = [c for c in notebook["cells"] if SOLUTION not in "".join(c["source"])]
        notebook["metadata"][MARK] = True
    if colab is not None:
        notebook["cells"] = with_install(notebook["cells"], colab)
    return (json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False) + "\n").encode()


def _refuse_solutions(folder: Path) -> None:
    """A folder is handed out whole, with the hidden copies that Jupyter and we keep in it."""
    for pattern in _SEARCHED:
        for path in sorted(folder.glob(pattern)):
            if path.is_file() and SOLUTION.encode() in path.read_bytes():
                raise ValueError(f"{path} has worked solutions. Name a new folder to hand out.")
