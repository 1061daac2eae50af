"""A websocket server for turn-based games."""
