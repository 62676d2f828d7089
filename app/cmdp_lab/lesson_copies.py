"""Keep a student's copies of the lessons up to date, and never lose an edit."""

import hashlib
import json
from pathlib import Path

from cmdp_core.viz.files import write_whole
from cmdp_lab.folders import LESSONS
from cmdp_lab.handouts import first_handout

ORIGINALS = Path(".cmdp-lab", "originals")
"""In the student's folder: each lesson as it was last handed out."""

REPLACED = Path(".cmdp-lab", "replaced")
"""In the student's folder: every copy that was replaced, with its outputs."""

EARLY_LESSONS = Path(__file__).with_name("early_lessons.json")
"""Fingerprints, oldest first, from the releases up to 0.2.0. Only those kept no originals."""

_AFRESH = "To get it, rename yours and run this command again."


def copy_lessons(folder: Path) -> list[str]:
    """Add missing lessons, and replace cut or outdated unedited ones. Returns lines to print.

    A folder with a hand-out in it stays as it is: our lessons would bring the solutions back.
    """
    if handout := first_handout(folder):
        return [
            f"{handout.name} is a hand-out, so no lesson is added or replaced in this folder. "
            "For the lessons with their solutions, name another folder."
        ]
    early = json.loads(EARLY_LESSONS.read_bytes())
    lessons = sorted(LESSONS.glob("*.ipynb"))
    notes = [_update(folder, lesson, early.get(lesson.name, [])) for lesson in lessons]
    return [note for note in notes if note]


def _update(folder: Path, lesson: Path, early: list[str]) -> str | None:
    name, newest = lesson.name, lesson.read_bytes()
    copy, original = folder / name, folder / ORIGINALS / name
    if copy.is_symlink():  # the student's own arrangement
        return None
    if not copy.exists():
        write_whole(copy, newest)
        write_whole(original, newest)
        return None

    present = copy.read_bytes()
    theirs, ours = _fingerprint(present), _fingerprint(newest)
    handed_out = [*early, _fingerprint(original.read_bytes())] if original.exists() else early
    if theirs == ours:
        if handed_out[-1:] != [ours]:
            write_whole(original, newest)
        return None
    if newest.startswith(present):
        note = f"{name} was cut short, and has been copied again."
    elif theirs is None:
        return f"{name} is kept, but cannot be read as a notebook. A whole one exists. {_AFRESH}"
    elif theirs in handed_out:
        note = f"{name} had no edits, and has been replaced by the newer version."
    elif handed_out[-1:] == [ours]:
        return None
    else:
        return f"{name} has your edits, and is kept. A newer version exists. {_AFRESH}"

    write_whole(folder / REPLACED / f"{_checksum(present)}-{name}", present)
    write_whole(copy, newest)
    write_whole(original, newest)
    return note


def _fingerprint(notebook: bytes) -> str | None:
    """A checksum of what a student writes: each cell's kind and text. None if this is no notebook.

    Jupyter changes the rest unasked: outputs, counts, ids, metadata and the layout of the JSON.
    It also adds an empty cell when the last one is run.
    """
    try:
        cells = [(c["cell_type"], "".join(c["source"])) for c in json.loads(notebook)["cells"]]
    except (ValueError, KeyError, TypeError):
        return None
    return _checksum(json.dumps([(kind, text) for kind, text in cells if text.strip()]).encode())


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
