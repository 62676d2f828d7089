"""The least that a Streamlit page can do: redraw one Plotly line when a control changes."""

import numpy as np
import streamlit as st

st.session_state["count"] = count = st.session_state.get("count", 0) + 1
st.button("New seed")
st.slider("Size", 0, 100, 50)
line = {"type": "scatter", "y": np.random.default_rng(count).random(100).cumsum().tolist()}
st.plotly_chart({"data": [line], "layout": {"title": {"text": f"Run {count}"}}}, key="line")
