"""The app: its pages, the papers' claims, the server, the static site and the command."""
