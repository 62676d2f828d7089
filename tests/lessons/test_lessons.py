"""Every lesson runs as a student gets it, and its exercises, numbers and links are right."""

import re
from itertools import pairwise
from types import SimpleNamespace
from urllib.parse import parse_qsl

import nbformat
import pytest
from lessons.wrong_answers import WRONG_ANSWERS
from nbclient import NotebookClient

from cmdp_core.viz.course.exercises import EXERCISES
from cmdp_lab.folders import LESSONS
from cmdp_lab.pages import MENU, load
from cmdp_lab.web import routes

NAMES = sorted(path.name for path in LESSONS.glob("*.ipynb"))
CHECK = re.compile(r'^check_answer\("([\w-]+)", \w+\)$', re.MULTILINE)
NO_CLAIM = re.compile(
    r"\]\(.*?\) | \[\d+\. | \#\ \d+\."  # links and headings
    r"| (?i:lessons?|theorem|lemma|equation|section)\ [\d.]+(\ to\ \d+)? | 2019 | 2020"
    r"| [\ (](19|20)\d\d\)"  # the year of a reference
    r"| `.*?` | frac\d\d",
    re.VERBOSE,
)

each_lesson = pytest.mark.parametrize("name", NAMES)


def read(name):
    return nbformat.read(LESSONS / name, 4)


def text_of(cells, kind):
    return "\n".join(cell.source for cell in cells if cell.cell_type == kind)


def exercises_of(cells):
    """Each exercise's key, the line that checks it, and the code folded away under it."""
    for cell, following in pairwise(cells):
        if cell.cell_type == "code" and (call := CHECK.search(cell.source)):
            assert following.source.startswith("<details>")
            yield call[1], call[0], re.search(r"```python\n(.*?)```", following.source, re.S)[1]


def printed(cell):
    return "".join(
        out.get("text") or out.get("data", {}).get("text/plain", "") for out in cell.outputs
    )


def numbers_in(text):
    """Decimals, and whole numbers of two digits or more, without their separators."""
    found = re.findall(r"\d+(?:[,_]\d{3})*(?:\.\d+)?", text)
    return {re.sub("[,_]", "", number) for number in found if len(number) > 1}


def worked_through(name):
    """The untouched lesson after "Run all", and then the feedback on answers in the same kernel.

    A slip is tried right after its solution, and whatever the solution asserts is left out of it.
    """
    notebook, answers = read(name), {}
    lesson = list(notebook.cells)
    for key, call, solution in exercises_of(lesson):
        answers[key, None] = solution + call
        for index, (old, new, _) in enumerate(WRONG_ANSWERS[key]):
            assert old in solution
            slip = re.sub(r"(?m)^assert .*$", "", solution.replace(old, new, 1))
            answers[key, index] = slip + call
    cells = {label: nbformat.v4.new_code_cell(source) for label, source in answers.items()}
    notebook.cells += cells.values()
    NotebookClient(notebook, timeout=600, store_widget_state=False).execute()
    return lesson, {label: printed(cell) for label, cell in cells.items()}


@each_lesson
def test_working_through_a_lesson(name):
    lesson, feedback = worked_through(name)
    code = [cell for cell in lesson if cell.cell_type == "code"]
    for cell in code:
        assert "error" not in [out.output_type for out in cell.outputs]  # such as one in drawing
        assert ("Not yet" in printed(cell)) == bool(CHECK.search(cell.source))
        assert "Warning" not in printed(cell)

    for (key, slip), said in feedback.items():
        if slip is None:
            assert "✓ Right." in said, key
        else:
            assert "✗ Not quite." in said, (key, slip)
            assert WRONG_ANSWERS[key][slip][2] in said

    assert len(nbformat.writes(nbformat.v4.new_notebook(cells=lesson))) < 200_000

    solutions = [solution for _, _, solution in exercises_of(lesson)]
    backing = [text_of(lesson, "code"), *solutions, *map(printed, code), *feedback.values()]
    not_tasks = [cell for cell, after in pairwise(lesson) if not CHECK.search(after.source)]
    prose = NO_CLAIM.sub("", text_of([*not_tasks, lesson[-1]], "markdown"))
    assert numbers_in(prose) <= numbers_in("\n".join(backing))


@each_lesson
def test_a_lesson_has_all_its_parts_and_no_outputs(name):
    cells = read(name).cells
    prose = text_of(cells, "markdown")
    for part in "**You need**", "**You will**", "**Predict.**", "Break it", "## Further reading":
        assert part in prose
    [solution] = [after for cell, after in pairwise(cells) if "Prove it: " in cell.source]
    assert solution.source.startswith("<details>")
    assert "cc.explore(" in text_of(cells, "code")
    assert len(list(exercises_of(cells))) >= 3
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in cells)


def test_each_checker_serves_one_exercise():
    used = [key for name in NAMES for key, _, _ in exercises_of(read(name).cells)]
    assert sorted(used) == sorted(EXERCISES) == sorted(WRONG_ANSWERS)


@each_lesson
def test_a_lesson_links_to_the_next_and_to_pages_that_exist(name):
    prose = text_of(read(name).cells, "markdown")
    assert re.findall(r"\]\((\S+\.ipynb)\)", prose) == [NAMES[(NAMES.index(name) + 1) % len(NAMES)]]
    pages = re.findall(r"\]\(http://127\.0\.0\.1:8501/([\w-]*)\??(.*?)\)", prose)
    assert pages
    for key, query in pages:
        _, complaints = load(key or "start").from_query(dict(parse_qsl(query)))
        assert not complaints


@each_lesson
def test_a_lesson_says_how_to_start_the_app_and_what_takes_its_place_on_colab(name):
    ending = read(name).cells[-1].source
    assert "`cmdp-lab`" in ending
    links = re.findall(r"\(http://127\.0\.0\.1:8501/([\w-]*)\??(.*?)\)", ending)
    calls = re.findall(r'`cc\.explore\("([\w-]+)"(.*?)\)`', ending)
    assert [(key, re.findall(r'(\w+)="(.*?)"', rest)) for key, rest in calls] == [
        (key or "start", parse_qsl(query)) for key, query in links
    ]


@each_lesson
def test_the_buttons_that_a_lesson_names_are_in_its_explorer(name):
    cells = read(name).cells
    topic = load(re.search(r'cc\.explore\("([\w-]+)"', text_of(cells, "code"))[1])
    named = re.findall(r"[Pp]ress \*(.+?)\*", text_of(cells, "markdown"))
    assert set(named) <= {preset.name for preset in topic.presets}


@pytest.mark.parametrize("key", MENU)
def test_a_page_links_to_a_lesson_that_links_back(key):
    route = next(route for route in routes.routes() if "{topic}" in route.path)
    address = route.path_regex.match(f"/{routes.lesson_url(load(key))}")
    sent = route.endpoint(SimpleNamespace(path_params=address.groupdict()))
    prose = text_of(nbformat.read(sent.path, 4).cells, "markdown")
    assert re.search(rf"\(http://127\.0\.0\.1:8501/{key.removeprefix('start')}[?)]", prose)
