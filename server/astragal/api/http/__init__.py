"""The HTTP routes, and the connection that carries them under `astragal serve`."""
