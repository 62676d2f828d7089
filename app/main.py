"""The app's entry: ``streamlit run app/main.py``."""

from pathlib import Path

import streamlit as st

from cmdp_core.viz.web.routes import routes

HERE = Path(__file__).resolve().parent


def apologise(_error: Exception) -> bool:
    """Streamlit has logged the traceback. The visitor gets a sentence."""
    st.error("This picture could not be drawn. Try other settings; the server's log has the cause.")
    return True


app = st.App(HERE / "menu.py", routes=routes(HERE.parent / "lessons"), on_script_error=apologise)
