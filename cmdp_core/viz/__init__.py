"""Topics, scenes, and the player that shows them in the app, in notebooks and offline."""
