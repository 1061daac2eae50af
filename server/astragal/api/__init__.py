"""The ways in, by websocket and by HTTP, and what they share: tokens, limits and metrics."""
