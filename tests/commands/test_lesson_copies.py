"""What ``cmdp-lab lessons`` does to a student's folder, release after release."""

import errno
import shutil
from pathlib import Path

import nbformat
import pytest

from cmdp_lab import lesson_copies
from cmdp_lab.folders import LESSONS
from cmdp_lab.lesson_copies import REPLACED, copy_lessons

STORED = Path(__file__).parents[1] / "stored" / "lessons-0.2.0.zip"
FIRST = "01-episodic-mdps.ipynb"


@pytest.fixture
def shipped(tmp_path, monkeypatch):
    """The installed lessons, which a test may change as a release would."""
    monkeypatch.setattr(lesson_copies, "LESSONS", shutil.copytree(LESSONS, tmp_path / "shipped"))
    return tmp_path / "shipped"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "mine"


def edit(path, text):
    notebook = nbformat.read(path, 4)
    notebook.cells[0].source += text
    nbformat.write(notebook, path)


def run_and_save(path):
    notebook = nbformat.read(path, 4)
    cell = next(cell for cell in notebook.cells if cell.cell_type == "code")
    cell.execution_count, cell.outputs = 1, [nbformat.v4.new_output("stream", text="printed")]
    notebook.cells.append(nbformat.v4.new_code_cell())
    notebook.metadata.language_info = {"name": "python", "version": "3.13"}
    path.write_text(nbformat.writes(notebook), encoding="utf-8", newline="\r\n")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_missing_lessons_are_added_and_edits_stay_without_a_word(shipped, folder):
    assert copy_lessons(folder) == []
    edit(folder / FIRST, "my answer")
    before = contents(folder)
    max(folder.glob("*.ipynb")).unlink()
    assert copy_lessons(folder) == []
    assert contents(folder) == before


def test_an_unedited_lesson_follows_every_release(shipped, folder):
    copy_lessons(folder)
    for release in "second", "third":
        run_and_save(folder / FIRST)
        saved = (folder / FIRST).read_bytes()
        assert copy_lessons(folder) == []
        assert (folder / FIRST).read_bytes() == saved
        edit(shipped / FIRST, release)
        (note,) = copy_lessons(folder)
        assert note.startswith(f"{FIRST} had no edits")
        assert contents(folder) == contents(shipped)
        assert saved in contents(folder / REPLACED).values()


def test_an_edited_lesson_is_kept_and_the_newer_one_offered(shipped, folder):
    copy_lessons(folder)
    edit(folder / FIRST, "my answer")
    edit(shipped / FIRST, "second")
    before = contents(folder)
    for _ in range(2):
        (note,) = copy_lessons(folder)
        assert note.startswith(f"{FIRST} has your edits, and is kept. A newer version exists.")
        assert contents(folder) == before
    (folder / FIRST).rename(folder / "old.ipynb")
    assert copy_lessons(folder) == []
    assert contents(folder) == contents(shipped) | {"old.ipynb": before[FIRST]}


def test_a_folder_from_0_2_0_is_brought_up_to_date(shipped, folder):
    for place in folder, shipped:
        shutil.unpack_archive(STORED, place)
    edit(folder / FIRST, "my answer")
    mine = (folder / FIRST).read_bytes()
    assert copy_lessons(folder) == []
    for lesson in shipped.iterdir():
        edit(lesson, "second")
    kept, *replaced = copy_lessons(folder)
    assert "A newer version exists" in kept
    assert len(replaced) == len(contents(shipped)) - 1
    assert contents(folder) == contents(shipped) | {FIRST: mine}


@pytest.mark.parametrize("upgrading", [False, True])
def test_a_full_disk_leaves_no_cut_lesson(upgrading, shipped, folder, monkeypatch):
    def full(path, content):
        with path.open("wb") as file:
            file.write(content[:100])
        raise OSError(errno.ENOSPC, "No space left on device")

    folder.mkdir()
    if upgrading:
        copy_lessons(folder)
        edit(shipped / FIRST, "second")
    before = contents(folder)
    with monkeypatch.context() as disk:
        disk.setattr(Path, "write_bytes", full)
        with pytest.raises(OSError, match="No space"):
            copy_lessons(folder)
    assert contents(folder) == before
    copy_lessons(folder)
    assert contents(folder) == contents(shipped)


@pytest.mark.parametrize("size", [0, 4096])
def test_a_lesson_that_was_cut_short_is_copied_again(size, shipped, folder):
    folder.mkdir()
    (folder / FIRST).write_bytes((shipped / FIRST).read_bytes()[:size])
    assert copy_lessons(folder) == [f"{FIRST} was cut short, and has been copied again."]
    assert contents(folder) == contents(shipped)


def test_any_other_unreadable_file_is_kept_and_named(shipped, folder):
    copy_lessons(folder)
    (folder / FIRST).write_text("my answers")
    (note,) = copy_lessons(folder)
    assert "cannot be read as a notebook" in note
    assert (folder / FIRST).read_text() == "my answers"
