"""The Streamlit app. ``app/`` holds only its entry, its theme and one thin file a page."""
