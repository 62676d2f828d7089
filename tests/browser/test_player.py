"""The player itself, in a saved HTML file."""

from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect
from sampler import FRAMES, SAMPLER


@pytest.fixture
def open_file(page, drawn, tmp_path):
    def open_scene(**settings):
        page.goto(SAMPLER.draw(**settings).save(tmp_path / "scene.html").as_uri())
        return drawn()

    return open_scene


@pytest.mark.firefox_too
def test_it_plays_pauses_steps_scrubs_and_replays(page, open_file):
    player = open_file()
    expect(player).to_have_attribute("data-scene", SAMPLER.draw().id)
    expect(player).not_to_have_attribute("data-frame", player.get_attribute("data-frame"))
    page.keyboard.press("Space")
    expect(player).to_have_attribute("data-playing", "false")
    page.get_by_label("Frame").fill("20")
    for key, frame in [("ArrowRight", 21), ("ArrowLeft", 20), ("End", FRAMES - 1)]:
        page.keyboard.press(key)
        expect(player).to_have_attribute("data-frame", str(frame))
    expect(player).to_contain_text("After 10,000 samples <img src=x> stays text.")
    curve = page.locator(".js-plotly-plot").nth(1).evaluate("plot => [...plot.data[0].y]")
    assert curve == pytest.approx(SAMPLER.draw().data.query("series == 'tight'").y.tolist())
    page.get_by_label("Speed").select_option("0.25")
    page.get_by_label("Replay").click()
    expect(player).to_have_attribute("data-playing", "true")
    assert int(player.get_attribute("data-frame")) < 20


@pytest.mark.firefox_too
def test_a_frame_looks_the_same_however_it_was_reached(page, open_file):
    player = open_file()
    for frame in ("10", "11", "30"):
        page.get_by_label("Frame").fill(frame)
        expect(player).to_have_attribute("data-frame", frame)
    stepped, redrawn = (
        page.locator(".js-plotly-plot")
        .nth(1)
        .evaluate(
            """async plot => {
            const read = () => [...plot.querySelectorAll('.scatterlayer path')].map(
                path => path.getAttribute('d') + path.getAttribute('transform'));
            const before = read();
            await Plotly.newPlot(plot, plot.data, plot.layout);
            return [before, read()];
        }"""
        )
    )
    assert len(stepped) >= 4
    assert sorted(stepped) == sorted(redrawn)


def test_reduced_motion_and_the_theme(page, open_file):
    """Playwright cannot set these two preferences in Firefox."""
    page.emulate_media(reduced_motion="reduce")
    player = open_file(dim=1)
    expect(player).to_have_attribute("data-playing", "false")
    expect(player).to_have_attribute("data-frame", str(FRAMES - 1))
    line = page.locator(".js-line").first
    expect(line).to_have_css("stroke", "rgb(0, 114, 178)")
    page.emulate_media(color_scheme="dark")
    expect(line).to_have_css("stroke", "rgb(86, 180, 233)")


@pytest.mark.firefox_too
def test_pictures_to_download_and_a_narrow_window(page, open_file, download, expect_to_fit):
    player = open_file(dim=1)
    page.keyboard.press("End")
    expect(player).to_have_attribute("data-frame", str(FRAMES - 1))
    page.get_by_role("button", name="Share").click()
    files = {kind: download(page.get_by_role("button", name=kind)) for kind in ("PNG", "SVG")}
    assert files["PNG"].startswith(b"\x89PNG")
    assert len(files["PNG"]) > 50_000
    words = list(ElementTree.fromstring(files["SVG"]).itertext())
    assert {"A set", "the truth", "episodes", "Bars and arrows"} <= set(words)

    page.set_viewport_size({"width": 400, "height": 700})
    expect(page.locator(".cmdp-grid")).to_have_attribute("data-rows", "4")
    expect_to_fit("Width")


def test_the_camera_stays_where_it_was_dragged(page, open_file):
    """With no screen, Firefox has no WebGL."""
    page.emulate_media(reduced_motion="reduce")
    player = open_file(dim=3)
    plot = page.locator(".js-plotly-plot").first
    read_eye = "plot => Object.values(plot._fullLayout.scene._scene.getCamera().eye)"
    before, box = plot.evaluate(read_eye), plot.bounding_box()
    page.mouse.move(box["x"] + 100, box["y"] + 150)
    page.mouse.down()
    page.mouse.move(box["x"] + 160, box["y"] + 170, steps=3)
    page.wait_for_timeout(500)
    dragged = plot.evaluate(read_eye)
    assert dragged != pytest.approx(before, abs=0.2)
    page.keyboard.press("ArrowLeft")
    expect(player).to_have_attribute("data-frame", str(FRAMES - 2))
    assert plot.evaluate(read_eye) == pytest.approx(dragged, abs=0.1)
