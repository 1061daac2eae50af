"""What Astragal keeps in Redis: the keys, and the operations of its script. It knows no game."""
