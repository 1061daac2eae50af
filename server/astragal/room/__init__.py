"""A room as a pure value: a command gives the next room and its events, or a refusal."""
