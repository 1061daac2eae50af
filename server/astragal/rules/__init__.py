"""Pure rules, usable without the server: Ur, scores, gear and dice."""
