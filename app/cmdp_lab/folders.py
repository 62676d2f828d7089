"""Where ``app`` and ``lessons`` are: inside this package in a wheel, and above it in a checkout."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
_HOME = PACKAGE if (PACKAGE / "app").is_dir() else PACKAGE.parent.parent

APP = _HOME / "app"
LESSONS = _HOME / "lessons"
