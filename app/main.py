"""The app's entry: ``streamlit run app/main.py``."""

from pathlib import Path

import streamlit as st

from cmdp_core.viz.web.routes import routes
from cmdp_core.viz.web.startup import head_start

HERE = Path(__file__).resolve().parent


def apologise(_error: Exception) -> bool:
    """Streamlit has logged the traceback. The visitor gets a sentence."""
    st.error("This picture could not be drawn. Try other settings; the server's log has the cause.")
    return True


app = st.App(
    HERE / "menu.py",
    routes=routes(HERE.parent / "lessons"),
    lifespan=head_start,
    on_script_error=apologise,
)
