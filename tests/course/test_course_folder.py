"""A course folder joins the menus, or its first mistake is named at start-up."""

import pytest

import cmdp_core as cc
from cmdp_lab import cli, pages
from cmdp_lab.course import shelf
from cmdp_lab.course.folder import added
from cmdp_lab.site import export

TOPIC = """
from dataclasses import replace
from cmdp_lab.pages.mgr import TOPIC
TOPICS = [replace(TOPIC, key="{key}")]
"""

OWN_TOPIC = """
from cmdp_core.viz.panel import Table
from cmdp_core.viz.scene import Scene
from cmdp_core.viz.settings import Choice
from cmdp_core.viz.topic import Cost, Topic
from cmdp_core.viz.yours import Kind, yours

def scene(s):
    size = yours(s.model).n_states if yours(s.model) else 0
    return Scene([Table("Size", ["States"], [[f"{size} states"]])])

model = Choice("model", "Model", "no", options={"no": "None"}, takes=Kind.CONTEXTUAL_MODEL)
TOPICS = [Topic(key="size", title="How big?", settings=[model], presets=[], scene=scene,
                cost=lambda s: Cost(0, "nothing"), mathematics="")]
"""


@pytest.fixture
def course(tmp_path):
    assert cli.main(["new-course", str(tmp_path / "course")]) == 0
    return tmp_path / "course"


def test_the_example_joins_the_menus_and_leaves_them_again(course):
    menu = dict(pages.MENU)
    with (course / "course.py").open("a") as code:
        code.write(
            TOPIC.format(key="my-page") + "import cmdp_core as cc\nMODELS = {'My ring': cc.ring()}"
        )
    for litter in ".~lock.repair.csv", "~$repair.csv", "notes.txt":
        (course / litter).write_text("not a model")
    with added(course):
        regret = pages.load("regret")
        assert "repair" in regret.setting("instance").options
        assert "one-size" in regret.setting("learners").options
        assert "my-ring" in pages.load("linexp3").setting("instance").options
        assert (pages.MENU["my-page"], pages.load("my-page").key) == ("My page", "my-page")
        assert shelf.on_offer()[0] == "maintenance"
    assert (pages.MENU, shelf.on_offer()) == (menu, list(shelf.OURS))
    assert "repair" not in pages.load("regret").setting("instance").options


def test_the_examples_captions_are_true(course):
    env = cc.ContextualMDP.from_csv(course / "repair.csv", horizon=5)
    assert (env.optimal_policy([1, 0]) != env.optimal_policy([0, 1])).any()
    with added(course):
        step = shelf.lecture_of("maintenance").steps[2]
        points = pages.load(step.page).draw(**step.values).data
    points = points[points.panel == points.panel[0]]

    def late_share(name):
        curve = points[points.series.str.fullmatch(f"{name}[^:]*")]
        return 1 - curve.y[curve.x <= curve.x.max() / 2].max() / curve.y.max()

    assert late_share("One size fits all") > 2 * late_share("GL-ORL")


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("course.py", "import numpy as np", "import numpi", r"course.py: line 6: ModuleNotFound"),
        ("course.py", "LEARNERS =", "LEARNERS", r"course.py: SyntaxError: .*line \d\d"),
        ("course.py", "LEARNERS =", "Learners =", "course.py must set MODELS, LEARNERS or TOPICS"),
        ("course.py", '{"one-size": OneSizeFitsAll}', "[OneSizeFitsAll]", "must be a dict"),
        ("course.py", ": OneSizeFitsAll}", ": 3}", "course.py: .*'one-size'"),
        ("course.py", '{"one-size"', '{"tight"', "course.py: .*'tight'"),
        ("course.py", "q.argmax", "q.argmux", r"learner 'one-size': line \d\d: AttributeError"),
        ("course.py", "LEARNERS =", TOPIC.format(key="regret") + "LEARNERS =", "topic 'regret'"),
        ("repair.csv", "probability", "chance of", r"repair\.csv.*probability"),
        ("maintenance.toml", "one-size", "one-sighs", r"maintenance\.toml: step 3: learners"),
        ("maintenance.toml", "one-size", "one-size&episodes=1000000", "step 3: These settings"),
    ],
)
def test_a_mistake_stops_the_command_by_file_and_entry(course, name, old, new, message):
    path, menu = course / name, dict(pages.MENU)
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")
    with pytest.raises(ValueError, match=message), added(course):
        pass
    assert (menu, {}) == (pages.MENU, shelf.ADDED)


def test_a_topic_may_link_only_to_a_lesson_that_exists(course):
    (course / "course.py").write_text(OWN_TOPIC.replace("mathematics=", 'lesson="5", mathematics='))
    with pytest.raises(ValueError, match=r"course\.py: .*'5', which is not"), added(course):
        pass


def one_step(course, link):
    (course / "maintenance.toml").write_text(f'[[step]]\nlink = "{link}"', encoding="utf-8")


def test_a_topic_of_ones_own_takes_the_models_and_is_exported_without_presets(course, tmp_path):
    (course / "course.py").write_text(OWN_TOPIC)
    one_step(course, "size?model=repair")
    with added(course):
        export(tmp_path, ["size"], [], checks=False, lectures=["maintenance"])
    assert "0 states" in (tmp_path / "pages" / "size.html").read_text("utf-8")
    assert "3 states" in (tmp_path / "lectures" / "maintenance--1.html").read_text("utf-8")


def test_a_step_that_cannot_be_drawn_is_named_at_start_up(course):
    (course / "course.py").write_text(OWN_TOPIC.replace("n_states", "nstates"))
    rows = "".join(f"s{i},stay,s{i},1,0\n" for i in range(31))
    (course / "big.csv").write_text(f"state,action,next_state,probability,reward\n{rows}")
    for link, message in [
        ("size?model=repair", r"course\.py, line 9: AttributeError"),
        ("contexts?instance=big", "This page draws up to 30 states"),
    ]:
        one_step(course, link)
        with pytest.raises(ValueError, match=f"toml: step 1: {message}"), added(course):
            pass


def test_a_files_name_is_its_key_or_is_blamed(course):
    one_step(course, "contexts?instance=pêche")
    path = (course / "repair.csv").rename(course / "Pe\N{COMBINING CIRCUMFLEX ACCENT}che.csv")
    with added(course):
        assert shelf.lecture_of("maintenance").steps[0].values["instance"] == "pêche"
    path.rename(course / "River.csv")
    with pytest.raises(ValueError, match=r"River\.csv: 'river' needs another"), added(course):
        pass


def test_a_setting_without_effect_is_remarked_on_unless_share_wrote_it(course, capsys):
    one_step(course, "contexts?instance=repair&dim=7&state=4")
    with added(course):
        values = shelf.lecture_of("maintenance").steps[0].values
        shared = pages.load("contexts").query_string(values)
    said = capsys.readouterr().err
    assert "step 1: dim=7 has no effect" in said
    assert "step 1: The other settings leave no state=4. Using 2." in said
    one_step(course, f"contexts?{shared}")
    with added(course):
        assert "step 1" not in capsys.readouterr().err


def test_the_commands_lose_nothing_and_say_why(course, tmp_path, capsys):
    (course / "repair.csv").write_text("mine")
    (course / "course.py").unlink()
    (tmp_path / "empty").mkdir()
    for arguments, said in [
        (["new-course", course], "Nothing was written"),
        (["--course", tmp_path / "missing"], "is not a folder"),
        (["--course", tmp_path / "empty"], "has no model"),
        (["--course", course, "check"], "is for the app and for export"),
        (["export", tmp_path / "site", "--course", course], "repair.csv"),
    ]:
        assert cli.main(list(map(str, arguments))) == 2
        assert said in capsys.readouterr().err
    assert (course / "repair.csv").read_text() == "mine"
    assert not (course / "course.py").exists()
    assert not (tmp_path / "site").exists()
