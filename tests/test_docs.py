"""The manual's examples run, its links lead somewhere, and its keys are those of the code."""

import re
from pathlib import Path

import pytest

import cmdp_core as cc
from cmdp_lab import claims, pages

ROOT = Path(__file__).parent.parent
every_page = pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda path: path.stem
)


def examples(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@every_page
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for block in examples(page):
        exec(block, names)


@every_page
def test_the_links_resolve(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert set(re.findall(r"docs/([\w-]+\.md)", readme)) == {
        path.name for path in ROOT.glob("docs/*.md")
    }


def section(title):
    text = (ROOT / "docs" / "pages.md").read_text(encoding="utf-8")
    return text.split(f"\n## {title}\n")[1].split("\n## ")[0]


def rows_of(text):
    """From each setting's key to its values and its default."""
    rows = re.findall(r"^\| `(\w+)` \| (.*) \|(.*)\|$", text, re.MULTILINE)
    return {key: (values, default.strip(" `")) for key, values, default in rows}


def written(value):
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, tuple):
        return ",".join(value)
    return value if isinstance(value, str) else f"{value:,}".removesuffix(".0")


@pytest.mark.parametrize("key", pages.MENU)
def test_a_pages_settings_and_presets_are_as_the_manual_says(key):
    topic, text = pages.load(key), section(pages.MENU[key])
    shared = rows_of(section("Shared settings"))
    taken = re.findall(r"`(\w+)`", re.search(r"takes (.*) and:", text)[1])
    rows = {name: shared[name] for name in taken} | rows_of(text)
    assert rows.keys() == {setting.key for setting in topic.settings}
    for setting in topic.settings:
        values, default = rows[setting.key]
        assert default == written(setting.default), setting.key
        if hasattr(setting, "low"):
            ends = re.match(r"([\d,.]*\d) to ([\d,.]*\d)", values).groups()
            assert ends == (written(setting.low), written(setting.high)), setting.key
        elif hasattr(setting, "options"):
            named = set(re.findall(r"`([\w-]+)`", values))
            assert setting.options.keys() - claims.CHECKS.keys() <= named, setting.key

    def marked(preset):
        return f"`{preset.key}` {'✗' * preset.failure}{'?' * bool(preset.question)}".strip()

    assert f"\nPresets: {', '.join(map(marked, topic.presets))}\n" in text


def test_each_check_stands_where_its_verdict_says():
    def named(page, heading):
        text = (ROOT / "docs" / page).read_text(encoding="utf-8").split(f"\n## {heading}\n")[1]
        return set(re.findall(r"`([\w.-]+)`", text.split("\n## ")[0])) & claims.CHECKS.keys()

    failing = {key for key, one in claims.CHECKS.items() if one.expected == "fails as printed"}
    assert named("checks.md", "The checks") == claims.CHECKS.keys() - failing
    departures = "Departures from the paper"
    assert failing <= named("contextual.md", departures) | named("adversarial.md", departures)


@pytest.mark.slow
def test_the_surprise_bound_is_short_public_and_does_what_the_manual_says():
    *_, example = examples(ROOT / "docs" / "variants.md")
    assert len(example.splitlines()) <= 70
    assert set(re.findall(r"cmdp_core\S*", example)) == {"cmdp_core", "cmdp_core.listings"}
    exec(example, names := {})

    def measure(run):
        return run.regret[-1], run.optimistic.all()

    learners = [names["SurpriseGLORL"], cc.GLORL()]
    results = cc.race(cc.river_swim(), learners, episodes=1000, seeds=20, measure=measure)
    assert results[..., 0].mean(1).round().tolist() == [87, 279]
    assert results[..., 1].all()
