"""Redis and nothing else: keys, scripts, batches, the feed and the private server."""
