"""What any scene needs: drawing, topics, and the player for the app, notebooks and files."""
