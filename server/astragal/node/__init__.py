"""One server process: its cached rooms, timers, presence, quickplay and bots."""
