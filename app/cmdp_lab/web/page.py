"""Draw a topic as a Streamlit page."""

import json
from functools import partial
from pathlib import Path
from urllib.parse import parse_qsl, quote

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from cmdp_core.viz import player
from cmdp_core.viz.scene import Scene
from cmdp_core.viz.topic import Topic
from cmdp_lab.course import shelf
from cmdp_lab.course.lecture import PLACE
from cmdp_lab.pages import MENU, links_from, load
from cmdp_lab.web import controls, following, idle, reruns, routes
from cmdp_lab.web.jobs import JOBS, Job
from cmdp_lab.web.visitor import Visitor

QUIET_SECONDS = 0.4
"""Work shorter than this shows no progress bar."""

STYLE = f"<style>{Path(__file__).with_name('page.css').read_text(encoding='utf-8')}</style>"
_component = st.components.v2.component(
    "cmdp_lab_player", js=player.source("streamlit_host.js"), isolate_styles=False
)


def page_of(key: str) -> st.Page:
    return st.Page(lambda: show(load(key)), title=MENU[key], url_path=key, default=key == "start")


def show(topic: Topic) -> None:
    """The whole page: question, presets, controls and player."""
    visitor = st.session_state.setdefault("visitor", Visitor())
    if visitor.page != topic.key:
        visitor.arrive(topic, st.query_params.to_dict())
    st.set_page_config(page_title=f"{topic.title} · CMDP Lab")
    st.html(STYLE)
    visitor.header = None  # until this run has finished, and swept away the last one's controls
    sent = _component(
        key="cmdp-address",
        data=_packed(_address(topic, visitor) | {"present": visitor.present}),
        on_address_change=partial(_on_trigger, topic, visitor, "address"),
        on_preset_change=partial(_on_trigger, topic, visitor, "preset"),
        on_open_change=partial(_on_trigger, topic, visitor, "open"),
        on_page_change=lambda: None,
        on_lecture_change=lambda: None,
        on_again_change=lambda: None,
    )
    if sent.get("page") in MENU:
        st.switch_page(page_of(sent["page"]))
    if place := sent.get("lecture"):
        page = page_of(shelf.find(place).step.page)
        visitor.page = ""  # so that it arrives anew, even on this page
        st.switch_page(page, query_params={PLACE: place})
    if "visitor" in (address := sent.get("address") or {}):
        visitor.resume(topic, _query_of(address), str(address["visitor"]), int(address["cue"]))
        st.rerun()  # here, and not in a callback: a new session has none yet
    _header(topic, visitor)
    _picture(topic, visitor)
    visitor.header = reruns.header_of(topic, visitor.values)


@st.fragment(key=reruns.PICTURE)
def _picture(topic: Topic, visitor: Visitor) -> None:
    """The player stays through a refusal, hidden, with its pin and its keys."""
    status, refusal = st.container(key="cmdp-status").empty(), st.empty()
    picture = None
    try:
        job, scene = _wait_for(topic, visitor, status)
    except ValueError as error:
        if visitor.fall_back(topic):
            st.rerun()
        status.empty()
        refusal.container(key="cmdp-refusal").text("\n".join([*visitor.notices, str(error)]))
    else:
        idle.look_ahead(JOBS, job, topic, visitor.values)
        files = routes.download_urls(topic, visitor.values)
        picture = topic.message(scene, visitor.values) | following.progress_of(job, scene)
        picture |= {
            "notices": visitor.notices,
            "files": files,
            "links": links_from(topic, routes.page_urls(), routes.lesson_url(topic)),
        }
    step = _lecture(visitor)
    message = _address(topic, visitor) | step | {"picture": picture and picture | step}
    _component(key=f"cmdp-player-{topic.key}", data=_packed(message))


def _lecture(visitor: Visitor) -> dict[str, object]:
    if not visitor.lecture:
        return {}
    key, number = visitor.lecture
    return shelf.lecture_of(key).message(
        number - 1, visitor.values, lambda index: str(shelf.Place(key, index + 1))
    )


def _address(topic: Topic, visitor: Visitor) -> dict[str, object]:
    query = topic.query_string(visitor.values)
    return {
        "library": routes.library_url(),
        "query": query,
        "inLecture": f"&{PLACE}={quote(str(visitor.lecture), safe=':')}" if visitor.lecture else "",
        "moves": "".join(visitor.values[moves.key] for moves in topic.moves),
        "cue": visitor.cue,
        "visitor": visitor.name,
        "resumed": visitor.resumed,
    }


def _packed(message: object) -> bytes:
    """Given anything but bytes, Streamlit imports pandas to see if it is a table."""
    return json.dumps(message).encode()


def _header(topic: Topic, visitor: Visitor) -> None:
    shown = [setting for setting in topic.controls if setting.applies(visitor.values)]
    with st.container(key="cmdp-title", horizontal=True, vertical_alignment="center"):
        st.title(topic.title, anchor=False, width="content")
        controls.presets(topic, visitor)
        with st.popover("The mathematics", type="tertiary", key="cmdp-mathematics"):
            st.markdown(topic.mathematics)
            if topic.lesson:
                st.markdown(
                    f"**Lesson:** [{topic.lesson}]({routes.lesson_url(topic)}). "
                    "`python run.py lessons` opens the whole course."
                )
    with st.container(key="cmdp-controls", horizontal=True, vertical_alignment="bottom"):
        controls.controls(topic, visitor, [setting for setting in shown if setting.main])
        if folded := [setting for setting in shown if not setting.main]:
            with st.popover("More", key="cmdp-more"):
                controls.controls(topic, visitor, folded)
        controls.new_seed(topic, visitor)


def _wait_for(topic: Topic, visitor: Visitor, status: DeltaGenerator) -> tuple[Job, Scene]:
    """The scene, or a draft. When a control moves, Streamlit raises from ``status.progress``."""
    with JOBS.watching(topic, visitor.values, visitor.session) as job:
        scene = job.newer_than("", QUIET_SECONDS)
        while not scene and not job.done.is_set():
            status.progress(job.fraction, job.report)
            scene = job.newer_than("", 0.15)
            if scene or job.done.is_set():
                status.empty()
        job.followers.add(visitor.session)
        return job, scene or job.result()


def _on_trigger(topic: Topic, visitor: Visitor, name: str) -> None:
    value = st.session_state["cmdp-address"].get(name)
    if not value:
        return
    if name == "preset":
        visitor.step_preset(topic, int(value))
    elif name == "open":
        visitor.open(topic, value)
        if value.keys() <= {moves.key for moves in topic.moves}:  # no control shows them
            reruns.rerun(topic, visitor)
    elif "visitor" not in value:  # Back or Forward
        visitor.arrive(topic, _query_of(value))


def _query_of(address: dict[str, str]) -> dict[str, str]:
    return dict(parse_qsl(address["query"].removeprefix("?")))
