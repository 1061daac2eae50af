"""`astragal play`, `watch`, `mine`, `gear` and `leaderboard`. Its Python names are not public."""
