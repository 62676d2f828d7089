"""The app's entry: ``streamlit run app/main.py``."""

import streamlit as st

from cmdp_lab.web.menu import menu
from cmdp_lab.web.routes import routes
from cmdp_lab.web.startup import head_start


def apologise(_error: Exception) -> bool:
    """Streamlit has logged the traceback. The visitor gets a sentence."""
    st.error("This picture could not be drawn. Try other settings; the server's log has the cause.")
    return True


app = st.App(menu, routes=routes(), lifespan=head_start, on_script_error=apologise)
