"""Where the app and the lessons are: inside the package in a wheel, and beside it in a checkout."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent.parent
_HOME = PACKAGE if (PACKAGE / "app").is_dir() else PACKAGE.parent

APP = _HOME / "app"
LESSONS = _HOME / "lessons"
