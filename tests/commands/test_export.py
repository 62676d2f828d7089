import html
import re

import nbformat
import pytest

from cmdp_lab import cli
from cmdp_lab.folders import LESSONS
from cmdp_lab.pages import MENU, load
from cmdp_lab.site import prose
from cmdp_lab.site.folder import SiteFolder


def test_every_formula_converts():
    texts = [load(key).mathematics for key in MENU]
    for path in LESSONS.glob("*.ipynb"):
        texts += [c.source for c in nbformat.read(path, 4).cells if c.cell_type == "markdown"]
    for text in texts:
        left_over = re.findall(r"<m[io][^>]*>(\\\w+)", prose.markdown(text))
        assert not left_over


def test_formulas_use_only_what_browsers_draw():
    text = prose.mathml(r"p \log t + \mathbb E \lVert x \rVert_Z")
    assert ">log</mo>" in text
    assert "&#x1D53C;" in text
    assert len(re.findall('<mo stretchy="false"[^>]*>&#x02016;', text)) == 2
    related = html.unescape(prose.mathml(r"A \succeq B \preceq C, x \sim p"))
    assert re.findall("<mo>(.)</mo>", related) == list("⪰⪯,∼")


@pytest.mark.parametrize(
    ("link", "picture"),
    [
        ("", "start.html"),
        ("?dim=3", "start.html?dim=3"),
        ("regret?preset=paper", "regret--paper.html"),
        ("proofs?view=linexp3", "proofs--linexp3.html"),
        ("regret?dim=7&seed=3", "regret.html"),
    ],
)
def test_a_link_to_the_app_lands_on_its_picture(link, picture):
    assert f'"../pages/{picture}"' in prose.markdown(f"[it](http://127.0.0.1:8501/{link})")


def test_an_export_replaces_only_its_own_files(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    SiteFolder(tmp_path).write({"index.html": "first", "pages/a.html": "a"})
    SiteFolder(tmp_path).write({"index.html": "second", "pages/a.html": "a"})
    assert (tmp_path / "index.html").read_text() == "second"
    (tmp_path / "pages/a.html").write_text("edited")
    with pytest.raises(ValueError, match=r"a\.html was not written by an export"):
        SiteFolder(tmp_path).write({"index.html": "third", "pages/a.html": "a"})
    kept = [(tmp_path / name).read_text() for name in ("notes.txt", "index.html", "pages/a.html")]
    assert kept == ["mine", "second", "edited"]


def test_the_command_refuses_a_strangers_index_before_any_work(tmp_path, capsys):
    (tmp_path / "index.html").write_text("my home page")
    assert cli.main(["export", str(tmp_path)]) == 2
    assert "Nothing was changed" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["index.html"]
