"""The menu of pages. Streamlit runs this file at every change."""

import streamlit as st

from cmdp_core.viz.topics import MENU, module_name

st.set_page_config(layout="wide")
pages = [
    st.Page(f"topics/{module_name(key)}.py", title=name, url_path=key, default=key == "start")
    for key, name in MENU.items()
]
st.navigation(pages, position="top").run()
