"""The manual's examples run, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

import cmdp_core as cc

ROOT = Path(__file__).parent.parent
every_page = pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))], ids=lambda path: path.stem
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
