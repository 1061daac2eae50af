"""The websocket: one conversation, carried by our own frames or by an ASGI server."""
