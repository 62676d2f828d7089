"""The menu of pages."""

from functools import partial

import streamlit as st

from cmdp_lab.pages import MENU, load


def menu() -> None:
    """Streamlit calls this at every change."""
    st.set_page_config(layout="wide")
    pages = [
        st.Page(partial(_open, key), title=name, url_path=key, default=key == "start")
        for key, name in MENU.items()
    ]
    st.navigation(pages, position="top").run()


def _open(key: str) -> None:
    from cmdp_lab.web.page import show  # here, as its component needs a running server

    show(load(key))
