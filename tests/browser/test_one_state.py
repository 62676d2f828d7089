"""The controls, the address, the picture and the downloads show one state, whatever happens."""

import os
import re
from urllib.parse import parse_qsl, urlsplit
from xml.etree import ElementTree

import numpy as np
import pytest
from playwright.sync_api import expect

import cmdp_core as cc
from cmdp_core.viz.settings import Choice, Steps, Switch
from cmdp_lab.folders import APP
from cmdp_lab.pages import MENU, load

pytestmark = pytest.mark.slow

STEPS = int(os.environ.get("CMDP_LAB_WALK", 40))
WALK_SEED = int(os.environ.get("CMDP_LAB_WALK_SEED", 0))
LIGHT_PAGES = ["start", "steps", "contexts", "ellipsoids", "optimism"]


def addressed(page):
    """The topic and the values in the address, and what else it holds."""
    url = urlsplit(page.evaluate("location.href"))
    topic, query = load(url.path.strip("/") or "start"), dict(parse_qsl(url.query))
    place = {key: query.pop(key) for key in ("frame", "present") if key in query}
    return topic, topic.values(**query), place


def expect_address(page, pattern):
    expect(page).to_have_url(re.compile(pattern))


def control(page, setting):
    return page.locator(f".st-key-cmdp-controls [class*='-{setting.key}-']")


def expect_one_state(page, topic, values):
    expect_address(page, re.escape(f"?{topic.query_string(values)}") + "(&|$)")
    player = page.get_by_test_id("player")
    expect(player).to_have_attribute("data-scene", topic.draw(**values).id)
    for setting in topic.settings:
        if setting.main and setting.applies(values):
            expect_control(control(page, setting), setting, values[setting.key])
    chosen = page.locator(".st-key-cmdp-title :is([aria-checked=true], [aria-pressed=true])")
    preset = topic.preset_of(values)
    expect(chosen).to_have_text([preset.label] if preset else [])
    if not page.locator(".cmdp-menu").is_visible():
        page.get_by_role("button", name="Share").click()
    query = topic.query_string(values)
    for kind in "CSV", "HTML":
        href = f"cmdp-lab/{topic.key}.{kind.lower()}?{query}"
        expect(page.get_by_role("link", name=kind)).to_have_attribute("href", href)
    expect(page.get_by_label("Python", exact=True)).to_have_value(topic.python(values))
    expect(page.get_by_label("link", exact=True)).to_have_value(re.compile(re.escape(query)))


def is_drop_down(widget):
    """Streamlit fetches each kind of widget when it is first needed, so wait for this one."""
    expect(widget.locator("input, [aria-checked], [aria-pressed]").first).to_be_attached()
    return widget.get_by_role("combobox").count() > 0


def expect_control(widget, setting, value):
    if isinstance(setting, Switch):
        expect(widget.locator("input")).to_be_checked(checked=value)
    elif not isinstance(setting, Choice) and not hasattr(setting, "options"):
        expect(widget.get_by_role("slider")).to_have_value(f"{value:g}")
    elif isinstance(setting, Steps):
        expect(widget.get_by_role("slider")).to_have_value(str(setting.stops(value).index(value)))
    elif is_drop_down(widget):
        expect(widget.get_by_role("combobox")).to_have_value(setting.describe(value))
    else:
        labels = [setting.options[one] for one in np.ravel(value)]
        expect(widget.locator("[aria-checked=true], [aria-pressed=true]")).to_have_text(labels)


def move_a_control(page, topic, values, rng):
    """Returns the values that must follow."""
    shown = [s for s in topic.settings if s.main and s.applies(values)]
    shown = [s for s in shown if isinstance(s, Choice) or s.key in ("dim", "horizon")]
    setting = shown[rng.integers(len(shown))]
    widget = control(page, setting)
    if not isinstance(setting, Choice):
        value = values[setting.key] + (1 if values[setting.key] < 4 else -1)
        key = "ArrowRight" if value > values[setting.key] else "ArrowLeft"
        widget.get_by_role("slider").press(key)
        return topic.changed(values, **{setting.key: value})
    value = rng.choice([option for option in setting.options if option != values[setting.key]])
    if is_drop_down(widget):
        widget.get_by_role("combobox").click()
        page.get_by_role("option", name=setting.describe(value), exact=True).click()
    else:
        widget.get_by_text(setting.describe(value), exact=True).click()
    return topic.changed(values, **{setting.key: value})


@pytest.fixture
def own_url(serve_app, page, faults):
    """A server that a test may restart. If that is slow, Streamlit complains in ``page``."""
    yield serve_app(APP / "main.py")
    faults[:] = [fault for fault in faults if "server is not responding" not in fault]


def restart(page, serve, url):
    """Returns as soon as the browser has found the new server, which may not have answered yet."""
    serve.restart(url)
    app = page.get_by_test_id("stApp")
    expect(app).to_have_attribute("data-test-connection-state", "CONNECTED", timeout=90_000)


@pytest.mark.parametrize(
    ("path", "last_preset"), [("", load("start").presets[0].key), ("steps", "play")]
)
def test_a_random_walk(page, serve, own_url, drawn, path, last_preset):
    rng, topic = np.random.default_rng(WALK_SEED), load(path or "start")
    values = topic.values(last_preset)
    page.goto(f"{own_url}/{path}?preset={last_preset}")
    drawn()
    moves = ["control"] * 4 + ["preset", "n", "N", "k", "seed", "key", "reload", "page", "back"]
    walk = rng.permutation([*np.resize(moves, STEPS), "restart"])
    for step, move in enumerate(walk):
        print(step, move, page.url)
        keys = [preset.key for preset in topic.presets]
        if move == "control":
            values = move_a_control(page, topic, values, rng)
        elif move == "preset":
            preset = topic.presets[rng.integers(len(keys))]
            page.locator(".st-key-cmdp-title").get_by_text(preset.label, exact=True).click()
            values = topic.values(preset.key)
        elif move in ("n", "N"):
            page.keyboard.press(move)
            values = topic.values(
                keys[(keys.index(last_preset) + (move == "n") * 2 - 1) % len(keys)]
            )
        elif move == "seed" and topic.setting("seed").applies(values):
            page.get_by_role("button", name="New seed").click()
            values = topic.changed(values, seed=values["seed"] + 1)
        elif move == "key" and (buttons := topic.draw(**values).buttons):
            page.get_by_test_id("player").press(buttons[0].key)
            values = topic.changed(values, **buttons[0].opens)
        elif move in ("k", "key"):
            key = "k" if move == "k" else rng.choice(["End", "Home", "ArrowRight"])
            page.get_by_test_id("player").press(key)
        elif move == "reload":
            page.reload()
            last_preset = ""
        elif move == "restart":
            restart(page, serve, own_url)
            expect(page.locator("[data-cmdp-resuming]")).to_have_count(0, timeout=90_000)
            last_preset = ""
        elif move in ("page", "back"):
            other = rng.choice([key for key in LIGHT_PAGES if key != topic.key])
            page.get_by_role("link", name=MENU[other], exact=True).click()
            expect_address(page, rf"/{other * (other != 'start')}\?.*=")
            if move == "back":
                expect_one_state(page, *addressed(page)[:2])
                page.go_back()
            else:
                topic, values, _ = addressed(page)
            last_preset = ""
        expect_one_state(page, topic, values)
        if preset := topic.preset_of(values):
            last_preset = preset.key
        elif not last_preset:  # then N opens the first, as it does after a link
            page.keyboard.press("n")
            values, last_preset = topic.values(topic.presets[0].key), topic.presets[0].key
            expect_one_state(page, topic, values)


def test_a_restart_keeps_the_settings_the_frame_and_the_pin(page, serve, own_url, drawn):
    topic = load("start")
    page.goto(f"{own_url}/?episodes=300&frame=7")
    player = drawn()
    page.keyboard.press("k")
    page.get_by_role("slider", name="Dimension d").press("ArrowRight")
    expect_one_state(page, topic, topic.values(episodes=300, dim=3))
    restart(page, serve, own_url)
    page.get_by_text("Logit", exact=True).click()
    expect_one_state(page, topic, topic.values(episodes=300, dim=3, link="logit"))
    expect(player).to_have_attribute("data-frame", "7")
    expect(player).to_contain_text("Link: Linear · Dimension d: 2")
    restart(page, serve, own_url)
    page.keyboard.press("n")
    expect_one_state(page, topic, topic.values())


def test_a_reload_keeps_the_frame_and_presenter_mode(page, visit, drawn):
    visit("?episodes=300&frame=7")
    for key in "ArrowRight", "p":
        page.keyboard.press(key)
    expect_address(page, "&frame=8&present=on$")
    page.reload()
    expect(drawn()).to_have_attribute("data-frame", "8")
    expect(page.get_by_role("button", name="Leave")).to_be_visible()
    page.keyboard.press("Space")
    expect_address(page, "seed=0&present=on$")


def picture_words(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="SVG").click()
    svg = ElementTree.fromstring(download.value.path().read_bytes())
    return svg, " ".join(" ".join(svg.itertext()).split())


def test_back_from_a_claim_returns_to_the_list_whose_picture_has_every_row(page, visit, drawn):
    player = visit("checks")
    rows, whole = player.locator("tbody tr"), player.get_attribute("data-scene")
    page.get_by_role("button", name="Share").click()
    svg, words = picture_words(page)
    assert all(title in words for title in rows.locator("td:first-child").all_inner_texts())
    heights = [float(text.get("y")) for text in svg.findall("{*}text")]
    assert max(heights) < float(svg.get("height"))
    assert heights[-1] == max(heights)  # the settings stand under the table, not over it
    rows.first.get_by_role("button").click()
    drawn(whole)
    page.go_back()
    expect(player).to_have_attribute("data-scene", whole)
    expect_address(page, r"/checks\?view=all")


def test_a_picture_taken_while_it_plays_is_of_one_frame_and_stands_alone(page, visit):
    visit("contexts")
    page.get_by_label("Speed").select_option("4")
    page.get_by_role("button", name="Share").click()
    scene = cc.scene("contexts")
    for _ in range(4):
        _, words = picture_words(page)
        frames = [f for f, name in enumerate(scene.frames) if f"{name} ·" in words]
        graph = scene.frame(frames[0])["panels"][0]
        assert re.sub("</?b>", "", graph["says"]).split(".")[0] in words
        chances = [t["text"][0] for t in graph["data"] if t["mode"] == "markers+text"]
        assert " ".join(filter(None, chances)) in words
        assert "invented" in words
        assert "Horizon H: 5" in words


def test_a_pin_outlives_a_refusal_and_compares_like_with_like(page, visit):
    player = visit("?link=logit&dim=3&episodes=1000&frame=30")
    page.keyboard.press("k")
    page.get_by_role("button", name="More").click()
    episodes = page.get_by_role("slider", name="Episodes")
    episodes.press("End")
    expect(page.get_by_text("Lower the episodes")).to_be_visible()
    expect(player).to_be_hidden()
    episodes.press("Home")
    expect(player).to_contain_text("not shown, as its frames are other moments: Episodes: 1,000")
    expect(page.locator(".cmdp-pinned:visible")).to_have_count(0)

    player = visit("contexts?frame=3")
    page.keyboard.press("k")
    page.get_by_text("Logit", exact=True).click()
    expect(player).to_contain_text("drawn faint where the axes agree: Link: Linear")
    expect(page.locator(".js-plotly-plot")).to_have_count(3)
    page.get_by_text("Two links", exact=True).click()
    expect(player).to_contain_text("not shown, as it has other panels")


def test_only_what_was_set_by_hand_follows_and_never_as_an_error(page, visit, drawn):
    def go(key):
        page.get_by_role("link", name=MENU[key], exact=True).click()
        expect_address(page, rf"/{key}\?.*=")
        expect_one_state(page, *addressed(page)[:2])
        expect(page.locator(".cmdp-notices")).not_to_contain_text("must be")
        return addressed(page)[1]

    visit("regret?preset=paper")
    assert go("linexp3") == load("linexp3").values()
    visit("?link=logit&dim=1&episodes=1000")
    assert go("contexts") == load("contexts").values(link="logit")
    assert go("optimism") == load("optimism").values(link="logit", dim=1, episodes=1000)
