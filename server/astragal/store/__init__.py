"""All that touches Redis. It knows no game."""
