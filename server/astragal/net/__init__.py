"""The edge: connections, messages, tokens, limits, HTTP routes and metrics."""
