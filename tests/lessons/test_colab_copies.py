"""What ``cmdp-lab lessons --colab`` writes, and what its first cell does."""

import shlex
from types import SimpleNamespace

import nbformat
import pytest
from IPython.core.inputtransformer2 import TransformerManager

from cmdp_lab import cli, colab
from cmdp_lab.folders import LESSONS
from cmdp_lab.handouts import SOLUTION, is_handout

NAMES = sorted(path.name for path in LESSONS.glob("*.ipynb"))
WHEEL = "cmdp_lab-1.0-py3-none-any.whl"


def write(folder, source=WHEEL, *more):
    return cli.main(["lessons", str(folder), f"--colab={source}", *more])


def magics_run_by(cell):
    """No pip runs here: the cell's magics are only written down."""
    calls = []
    shell = SimpleNamespace(run_line_magic=lambda name, line: calls.append([name, line]))
    exec(TransformerManager().transform_cell(cell.source), {"get_ipython": lambda: shell})
    return [[name, *shlex.split(line)] for name, line in calls]


def test_a_cell_that_installs_takes_the_place_of_the_note(tmp_path):
    assert write(tmp_path) == 0
    for name in NAMES:
        ours, copy = (nbformat.read(place / name, 4) for place in (LESSONS, tmp_path))
        nbformat.validate(copy)
        opening, note = ours.cells[0].source.split(f"\n\n{colab.NOTE}")
        assert "%pip install" in note
        assert copy.cells[0].source == opening
        assert copy.cells[2:] == ours.cells[1:]
        assert not is_handout(tmp_path / name)


@pytest.mark.parametrize(
    ("source", "target"),
    [
        (f"https://example.org/rl/{WHEEL}?key=a%20b&raw=1", None),
        ("git+https://example.org/rl/lab.git@v1", None),
        (f"my files/dist/{WHEEL}", f"./{WHEEL}"),
    ],
)
def test_it_installs_only_where_the_package_is_missing(source, target, tmp_path, monkeypatch):
    write(tmp_path, source)
    cell = nbformat.read(tmp_path / NAMES[0], 4).cells[1]
    assert ("upload" in cell.source) == bool(target)
    assert magics_run_by(cell) == []
    monkeypatch.setattr("importlib.util.find_spec", lambda _: None)
    assert magics_run_by(cell) == [["pip", "install", "-q", target or source]]


@pytest.mark.parametrize(
    "source",
    ["", "cmdp-lab", "https://example.org/lab", f"https://example.org/$a/{WHEEL}", "-r a.whl"],
)
def test_a_name_or_an_address_that_pip_would_misread_is_refused(source, tmp_path, capsys):
    assert write(tmp_path, source) == 2
    assert "--colab takes" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_solutions_can_be_left_out_and_are_then_kept_out(tmp_path, capsys):
    assert write(tmp_path, WHEEL, "--no-solutions") == 0
    for name in NAMES:
        text = (tmp_path / name).read_text(encoding="utf-8")
        assert is_handout(tmp_path / name) and WHEEL in text and SOLUTION not in text
    (tmp_path / NAMES[0]).unlink()
    assert write(tmp_path) == 2
    assert "has no solutions" in capsys.readouterr().err
    assert not (tmp_path / NAMES[0]).exists()
