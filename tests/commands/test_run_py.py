"""run.py on a copy of the project. A stand-in for pip keeps these quick; CI runs the real one."""

import importlib.util
import json
import shutil
import subprocess
import threading
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def launcher(tmp_path, monkeypatch):
    for name in ("run.py", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    spec = importlib.util.spec_from_file_location("launcher", tmp_path / "run.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.installs, module.started, module.fault = [], [], None

    def create(folder, **options):
        shutil.rmtree(folder, ignore_errors=True)
        module.PYTHON.parent.mkdir(parents=True)
        module.PYTHON.touch()

    def pip(command, **options):
        module.installs.append(command[-1])
        time.sleep(0.05)
        if module.fault:
            (module.VENV / "half a package").touch()
            raise module.fault

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(module.venv, "create", create)
    monkeypatch.setattr(module.subprocess, "run", pip)
    monkeypatch.setattr(module.os, "execv", lambda *_: None)
    monkeypatch.setattr(
        module.subprocess, "call", lambda command: module.started.append(command[2:]) or 0
    )
    return module


def test_it_installs_again_only_when_the_dependencies_change(launcher):
    project = launcher.ROOT / "pyproject.toml"
    assert launcher.main(["--port", "9000"]) == 0
    project.write_text(project.read_text().replace('version = "', 'version = "1'))
    for arguments in [], ["test", "-q"], ["test"], ["check"]:
        launcher.main(arguments)
    assert launcher.installs == [".", ".[test]"]
    assert launcher.started[0] == ["cmdp_lab.cli", "--port", "9000"]
    assert launcher.started[2][0] == "pytest"
    project.write_text(project.read_text().replace('"numpy>=', '"sympy", "numpy>='))
    launcher.main([])
    assert len(launcher.installs) == 3


def test_an_installation_without_the_app_on_its_path_is_brought_up_to_date(launcher):
    launcher.main([])
    (launcher.VENV / "a dependency").touch()
    launcher.RECORD.write_text(json.dumps([*launcher.installed() - {str(launcher.ROOT / "app")}]))
    launcher.main([])
    launcher.main([])
    assert len(launcher.installs) == 2
    assert (launcher.VENV / "a dependency").exists()


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), subprocess.CalledProcessError(1, "pip")])
def test_a_broken_off_installation_says_so_and_starts_afresh(launcher, fault, capsys):
    launcher.fault = fault
    assert launcher.main([]) == (130 if isinstance(fault, KeyboardInterrupt) else 2)
    assert "run the same command" in capsys.readouterr().err
    assert not launcher.started
    launcher.fault = None
    assert launcher.main([]) == 0
    assert not (launcher.VENV / "half a package").exists()


def test_two_first_starts_install_once(launcher):
    starts = [threading.Thread(target=launcher.main, args=[[]]) for _ in range(2)]
    for start in starts:
        start.start()
    for start in starts:
        start.join()
    assert len(launcher.installs) == 1
    assert len(launcher.started) == 2


def test_a_checkout_that_cannot_be_written_gets_one_sentence(launcher, capsys):
    (launcher.ROOT / ".venv.lock").mkdir()  # unlike a file mode, this stops root too
    assert launcher.main([]) == 2
    assert "copy it to a folder you can write to" in capsys.readouterr().err
