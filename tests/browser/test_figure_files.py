"""Figures as a browser draws them: Python's files, and the player's downloads."""

import io
import json
import re
from xml.etree import ElementTree

import pytest
from PIL import Image
from playwright.sync_api import expect
from sampler import SAMPLER

from cmdp_core.viz import look, player
from cmdp_core.viz.panel import Panel
from cmdp_lab.pages import MENU, load

pytestmark = pytest.mark.filterwarnings("ignore:A figure holds no table")

MISPLACED = """async (figure) => {
  const plot = document.body.appendChild(document.createElement("div"));
  await Plotly.newPlot(plot, { ...figure, config: { staticPlot: true } });
  const page = plot.querySelector(".main-svg").getBoundingClientRect();
  const parts = ".infolayer text, [class$=tick] text";
  const boxes = [...plot.querySelectorAll(parts)]
    .map((node) => [node, node.getBoundingClientRect()])
    .filter(([, box]) => box.width);
  const common = (a, b) => Math.min(
    Math.min(a.right, b.right) - Math.max(a.left, b.left),
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top));
  const beyond = ({ left, right, top, bottom }) =>
    Math.max(page.left - left, right - page.right, page.top - top, bottom - page.bottom);
  const cut = boxes.filter(([, box]) => beyond(box) > 1);
  const faults = cut.map(([node]) => `cut off: ${node.textContent}`);
  boxes.forEach(([a, first], i) => boxes.slice(0, i).forEach(([b, second]) => {
    if (common(first, second) > 3.5) faults.push(`${a.textContent} is on ${b.textContent}`);
  }));
  Plotly.purge(plot);
  plot.remove();
  return faults;
}"""


def words_of(svg):
    return " ".join(ElementTree.fromstring(svg).itertext())


def download(page, kind):
    with page.expect_download() as file:
        page.get_by_role("button", name=kind).click()
    return file.value.path().read_bytes()


def test_an_enlarged_panel_downloads_alone_and_looks_as_pythons_does(page, drawn, tmp_path):
    page.emulate_media(reduced_motion="reduce")
    scene = SAMPLER.draw()
    page.goto(scene.save(tmp_path / "scene.html").as_uri())
    drawn()
    page.get_by_label("Enlarge: Curves").click()
    expect(page.locator(".cmdp-panel:visible")).to_have_count(1)
    page.get_by_role("button", name="Share").click()
    words = words_of(download(page, "SVG"))
    assert all(text in words for text in ("Curves", "regret", "tight"))
    assert not any(text in words for text in ("A set", "the truth", "A matrix", "a label"))
    image = Image.open(io.BytesIO(download(page, "PNG"))).convert("RGB")
    colours = {colour for _, colour in image.getcolors(1 << 24)}
    assert (0, 114, 178) in colours  # the curve's blue
    assert (209, 73, 0) not in colours  # the red of another panel's arrows

    read = "plot => [plot.layout.xaxis, plot.layout.yaxis, plot.layout.font.size]"
    *theirs, em = page.locator(".js-plotly-plot").nth(1).evaluate(read)
    layout = scene.figure("Curves", font_size=em).layout
    for ours, axis in zip((layout.xaxis, layout.yaxis), theirs, strict=True):
        for name in [*look.LOOK["axis"], "dtick", "exponentformat", "tickformat"]:
            assert ours[name] == axis.get(name)
        assert ours.tickfont.size == pytest.approx(axis["tickfont"]["size"])


@pytest.mark.slow
def test_a_pdf_302_pixels_wide_is_one_page_of_8_cm(browser, tmp_path):
    pdf = SAMPLER.draw().save(tmp_path / "a.pdf", panel=1, width=302, height=280).read_bytes()
    ((width, height),) = re.findall(rb"/MediaBox \[0 0 ([\d.]+) ([\d.]+)\]", pdf)
    assert float(width) / 72 * 2.54 == pytest.approx(8, abs=0.03)
    assert float(height) == pytest.approx(280 * 0.75, abs=1)
    assert b"/FontFile" in pdf and b"/Subtype /Image" not in pdf


@pytest.mark.slow
def test_svg_and_png_hold_what_was_asked_for(browser, tmp_path):
    scene = SAMPLER.draw()
    words = words_of(scene.save(tmp_path / "all.svg", sentences=True).read_bytes())
    assert all(text in words for text in ("A set", "Curves", "A matrix", "Follows the dimension."))
    words = words_of(scene.save(tmp_path / "one.SVG", panel="A set").read_bytes())
    assert "the truth" in words and "Curves" not in words and "Follows" not in words
    image = Image.open(scene.save(tmp_path / "a.png", panel=2, width=400, height=300))
    assert image.size == (1600, 1200)


@pytest.mark.slow
def test_the_page_that_draws_a_file_loads_nothing_from_the_network(browser, tmp_path, monkeypatch):
    from kaleido import PageGenerator

    pages, generate = [], PageGenerator.generate_index

    def checked(generator):
        pages.append(generate(generator))
        assert "http" not in pages[-1]
        return pages[-1]

    monkeypatch.setattr(PageGenerator, "generate_index", checked)
    SAMPLER.draw().save(tmp_path / "a.svg", panel=0)
    assert len(pages) == 1


@pytest.mark.slow
@pytest.mark.parametrize("key", MENU)
def test_no_words_are_cut_off_or_overlap_at_8_cm_or_on_a_sheet(page, key):
    page.add_script_tag(content=player.library())
    cramped = SAMPLER.draw().figure(1).update_layout(margin={"l": 0, "b": 0})
    assert page.evaluate(MISPLACED, json.loads(cramped.to_json()))  # it does see faults
    topic, faults = load(key), []
    for preset in topic.presets:
        scene, sizes = topic.draw(preset.key), []
        for index, panel in enumerate(scene.panels):
            if isinstance(panel, Panel):
                shown = [i for i in range(len(scene.frames)) if not panel.shown or panel.shown[i]]
                sizes += [(index, frame, 302) for frame in shown[-1:]]
        for index, frame, width in sizes + [(None, -1, 680)] * bool(sizes):
            figure = scene.figure(index, frame, width=width, sentences=True)
            found = page.evaluate(MISPLACED, json.loads(figure.to_json()))
            faults += [f"{preset.key}, panel {index}: {fault}" for fault in found]
    assert not faults, "\n".join(faults)
