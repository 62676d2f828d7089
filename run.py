"""Start CMDP Lab from a checkout, with nothing but Python 3.11 or later.

    python run.py [options]    the app; also: lessons, check, export DIR, --help
    python run.py test         the tests; further arguments go to pytest

The first run installs the dependencies into .venv, and later ones do so only after a change.
"""

from __future__ import annotations

import json
import os
import sqlite3
import subprocess
import sys
import venv
from contextlib import closing
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
RECORD = VENV / "installed.json"
"""Written last, so an installation that was interrupted has none."""


def needs(testing: bool) -> set[str]:
    """All that an installation depends on. A virtual environment cannot be moved."""
    import tomllib

    settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    project, wheel = settings["project"], settings["tool"]["hatch"]["build"]["targets"]["wheel"]
    on_path = [str(ROOT / folder) for folder in wheel["dev-mode-dirs"]]
    extras = project["optional-dependencies"]
    for_tests = (
        extras["test"] + extras["dask"] + extras["figures"] + extras["hub"] if testing else []
    )
    return {*on_path, *project["scripts"].values(), *project["dependencies"], *for_tests}


def installed() -> set[str]:
    try:
        return set(json.loads(RECORD.read_text(encoding="utf-8"))) if PYTHON.exists() else set()
    except (OSError, ValueError):
        return set()


def install(testing: bool) -> None:
    # SQLite's lock is the one in the standard library that works everywhere and dies with us.
    with closing(sqlite3.connect(ROOT / ".venv.lock", timeout=3600)) as lock:
        print("Setting up .venv. This takes a few minutes, once.", flush=True)
        lock.execute("BEGIN EXCLUSIVE")
        present = installed()
        if needs(testing) <= present:  # another start did it while we waited
            return
        RECORD.unlink(missing_ok=True)
        if str(ROOT) not in present:
            venv.create(VENV, clear=True, with_pip=True, symlinks=os.name != "nt")
        target = ".[test]" if testing else "."
        pip = [str(PYTHON), "-m", "pip", "install", "--prefer-binary"]  # few have a compiler
        subprocess.run([*pip, "-e", target], cwd=ROOT, check=True)
        RECORD.write_text(json.dumps(sorted(needs(testing))), encoding="utf-8")


def fail(sentence: str, code: int = 2) -> int:
    """Say what went wrong. The code is never 1, which ``check`` keeps for an unexpected verdict."""
    print(sentence, file=sys.stderr)
    return code


def main(arguments: list[str]) -> int:
    """The exit code."""
    if sys.version_info < (3, 11):  # noqa: UP036 (any Python may be asked to run this file)
        return fail(f"CMDP Lab needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    testing = arguments[:1] == ["test"]
    try:
        if not needs(testing) <= installed():
            install(testing)
    except KeyboardInterrupt:
        return fail("The installation was interrupted; run the same command to start again.", 130)
    except subprocess.CalledProcessError:
        return fail("The installation failed, as shown above; run the same command to try again.")
    except (OSError, sqlite3.Error) as error:
        return fail(f"Cannot install into {ROOT} ({error}); copy it to a folder you can write to.")
    if testing:
        os.chdir(ROOT)
    module = ["pytest", "-n", "2", *arguments[1:]] if testing else ["cmdp_lab.cli", *arguments]
    command = [str(PYTHON), "-m", *module]
    if os.name != "nt":
        os.execv(PYTHON, command)
    try:
        return subprocess.call(command)
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
