"""The Streamlit host, which can show any topic. ``app/main.py`` starts it."""
