"""The exported site, from disk and from a plain static host."""

import hashlib
import json
import re
import shutil

import pytest
from playwright.sync_api import expect

from cmdp_lab.folders import LESSONS
from cmdp_lab.pages import load
from cmdp_lab.site import export, prose

[LESSON] = LESSONS.glob("09-*.ipynb")


@pytest.fixture(scope="module")
def start(small_start):
    with small_start() as topic:
        return topic


@pytest.fixture(scope="module")
def site(tmp_path_factory, small_start):
    """It is written over an export of version 0.4, whose start.html held the mathematics."""
    folder = tmp_path_factory.mktemp("host") / "my course" / "rl"
    (folder / "pages").mkdir(parents=True)
    (folder / "pages" / "start.html").write_bytes(b"mathematics")
    record = json.dumps([hashlib.sha256(b"mathematics").hexdigest()])
    (folder / ".cmdp-lab-export.json").write_text(record)
    with small_start():
        return export(folder, ["start"], [], checks=False, lectures=[]).parent


@pytest.fixture(scope="module")
def hosted(site, serve):
    server = ["-m", "http.server", "{port}", "--bind=127.0.0.1", "--directory", site.parent.parent]
    return serve(server) + "/my%20course/rl"


@pytest.fixture
def shows(page, start):
    """``shows(dim=3)`` waits for the very scene that Python draws with those settings."""

    def wait(**settings):
        player = page.get_by_test_id("player")
        expect(player).to_have_attribute("data-scene", start.draw(**settings).id)
        return player

    return wait


@pytest.mark.firefox_too
def test_the_controls_work_from_disk_and_keep_the_place_the_pin_and_the_address(
    page, site, start, shows, expect_to_fit
):
    page.goto((site / "index.html").as_uri())
    page.get_by_role("link").first.click()
    player = shows()
    expect(player).to_contain_text(start.preset("learns").caption)
    page.get_by_label("Frame").fill("20")
    page.get_by_role("button", name="Pin").click()
    page.get_by_label("Dimension d").press("ArrowRight")
    expect(shows(dim=3)).to_have_attribute("data-frame", "20")
    expect(player.locator(".cmdp-banner")).to_be_hidden()
    expect(player.locator(".cmdp-pin-note")).to_contain_text(re.compile("faint.*Dimension d: 2"))
    page.get_by_label("Logit").check()
    page.get_by_label("Horizon H").fill("4")
    shows(link="logit", dim=3, horizon=4)
    page.get_by_role("button", name="Unpin").click()
    expect(player.locator(".cmdp-pin-note")).to_be_hidden()
    expect_to_fit("Width", "Height")

    values = start.values(link="logit", dim=3, horizon=4)
    query = f"?{start.query_string(values)}&frame=20"
    page.wait_for_function("query => location.search === query", arg=query)
    page.reload()
    expect(shows(**values)).to_have_attribute("data-frame", "20")
    expect(page.get_by_label("Logit")).to_be_checked()
    expect(page.locator("output")).to_have_text(["3", "4"])
    page.set_viewport_size({"width": 360, "height": 640})
    expect(page.locator(".cmdp-grid")).to_have_attribute("data-rows", "4")
    expect_to_fit("Width")


@pytest.mark.firefox_too
@pytest.mark.slow
def test_a_host_is_asked_only_for_what_is_chosen_and_the_last_choice_wins(page, hosted, shows):
    asked, held = [], []
    page.on("request", lambda request: asked.append(request.url))
    page.route("**/start-linear-3-5-*", lambda route: held.append(route))
    page.goto(f"{hosted}/pages/start.html")
    shows()
    for dim in "3", "1", "2", "1":
        page.get_by_label("Dimension d").fill(dim)
    shows(dim=1)
    held[0].continue_()
    expect(page.locator("script[src*=recordings]")).to_have_count(0)
    page.wait_for_timeout(500)
    shows(dim=1)
    assert re.findall(r"recordings/start-linear-(\d)", " ".join(asked)) == ["2", "3", "1"]


@pytest.mark.firefox_too
@pytest.mark.slow
def test_presets_and_addresses_that_lie_off_the_grid(page, site, start, shows):
    address = (site / "pages" / "start.html").as_uri()
    page.goto(f"{address}?preset=logit&dim=99&horizon=%204.0&seed=7&<b>=1&present=ON")
    player = shows(link="logit", dim=3, horizon=4)
    notices = player.locator(".cmdp-notices p")
    expect(notices).to_contain_text(["no setting '<b>'", "dim=99", "seed=7"])
    expect(page.get_by_role("link", name="Contents")).to_be_hidden()
    page.keyboard.press("Escape")

    paper = start.preset("paper")
    page.get_by_role("link", name=paper.label).click()
    expect(shows(preset="paper")).to_contain_text(paper.question)
    page.keyboard.press("Space")
    expect(player).to_contain_text(paper.caption)
    page.get_by_label("Dimension d").fill("1")
    expect(shows(dim=1)).not_to_contain_text(paper.caption)
    expect(notices).to_contain_text(["confidence_set=paper"])
    page.keyboard.press("n")
    shows()
    page.goto((site / "pages" / "start--logit.html").as_uri())
    expect(shows(link="logit")).to_contain_text(start.preset("logit").caption)


@pytest.mark.firefox_too
@pytest.mark.slow
def test_a_file_that_is_missing_or_cut_short_is_named(page, faults, site, shows, tmp_path):
    copy = shutil.copytree(site, tmp_path / "site")
    [missing], [damaged] = (list(copy.glob(f"recordings/start-linear-{d}-5-*")) for d in (1, 3))
    missing.unlink()
    damaged.write_text(damaged.read_text()[:1000] + '";')
    page.goto((copy / "pages" / "start.html").as_uri())
    player = shows()
    for dim, file in ("1", missing), ("3", damaged):
        page.get_by_label("Dimension d").fill(dim)
        expect(page.get_by_role("alert")).to_contain_text(file.name)
        expect(player).to_be_hidden()
    shutil.copy(site / "recordings" / missing.name, missing)
    page.get_by_label("Dimension d").fill("1")
    expect(shows(dim=1)).to_be_visible()
    expect(page.get_by_role("alert")).to_be_hidden()

    (copy / "player.js").unlink()
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("The player could not be loaded")
    faults[:] = [fault for fault in faults if not re.search("FILE_NOT_FOUND|stream end", fault)]


@pytest.mark.firefox_too
def test_brackets_and_bars_come_in_pairs_of_one_height(page):
    for formula in r"\Big(\frac ab\Big)^2", r"\big| x \big| a", r"\lVert \hat W \rVert_Z":
        page.set_content(prose.mathml(formula, "block"))
        pair = page.locator("mo").filter(has_text=re.compile("[()|‖]")).all()
        first, second = (fence.bounding_box()["height"] for fence in pair)
        assert first == pytest.approx(second, abs=1)


@pytest.mark.firefox_too
def test_presets_and_lessons_work_from_disk_with_no_network(tmp_path, page, faults, drawn, capfd):
    index = export(tmp_path / "site", ["mgr"], [LESSON], checks=False, lectures=[])
    assert "without encryption" not in capfd.readouterr().err
    page.goto(index.as_uri())
    preset = next(p for p in load("mgr").presets if not p.question)
    page.get_by_role("link", name=preset.label).click()
    player = drawn()
    expect(player).not_to_have_attribute("data-frame", player.get_attribute("data-frame"))
    page.get_by_role("link", name="The mathematics").click()
    page.get_by_role("link", name="The lesson").click()
    assert drawn().get_attribute("data-scene")
    assert page.locator("math[display=block]").first.bounding_box()["height"] > 15
    assert not re.search(r"\$|Colab|no app", page.locator("article").inner_text())
    assert page.title() == page.locator("h1").inner_text() == prose.lesson_title(LESSON)
    address = page.get_by_role("link", name="Download the notebook").get_attribute("href")
    assert (index.parent / "lessons" / address).read_bytes() == LESSON.read_bytes()
    page.get_by_role("link", name="MGR", exact=True).click()
    first = load("mgr").presets[0].key
    expect(drawn()).to_have_attribute("data-scene", load("mgr").draw(first).id)
    # Firefox complains of a formula that it lays out before the rest of it has been read.
    faults[:] = [fault for fault in faults if "Incorrect number of children" not in fault]
