"""Solves Ur exactly, distils the solution into the networks that ship, and measures bots against it."""
