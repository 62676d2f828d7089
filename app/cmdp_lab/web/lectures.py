"""The page that lists the lectures. It shows their questions, and no answers."""

import streamlit as st

from cmdp_lab.course import shelf
from cmdp_lab.course.lecture import PLACE
from cmdp_lab.pages import MENU
from cmdp_lab.web.controls import not_markdown
from cmdp_lab.web.page import STYLE, page_of
from cmdp_lab.web.visitor import Visitor


def show_lectures() -> None:
    st.session_state.setdefault("visitor", Visitor()).page = ""
    st.set_page_config(page_title="Lectures · CMDP Lab")
    st.html(STYLE)
    st.container(key="cmdp-lectures").title("Lectures", anchor=False)
    st.markdown(
        "Choose a step to present from there. Page Down, as on a clicker, asks each question, "
        "shows its answer, and moves on. Page Up goes back, and Esc brings back the menu."
    )
    for key in shelf.on_offer():
        lecture = shelf.lecture_of(key)
        with st.expander(not_markdown(lecture.title), expanded=key == shelf.on_offer()[0]):
            st.text(lecture.about)
            for number, step in enumerate(lecture.steps, 1):
                minutes = f" ({step.minutes:g} min)" * bool(step.minutes)
                label = not_markdown(f"{number}. {step.question or MENU[step.page]}{minutes}")
                place = {PLACE: str(shelf.Place(key, number)), "present": "on"}
                st.page_link(page_of(step.page), label=label, query_params=place)
