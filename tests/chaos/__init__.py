"""The chaos run: `python -m tests.chaos --help`. docs/durability.md says what it checks."""
