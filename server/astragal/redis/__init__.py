"""Redis: connections, batches, Sentinel, Cluster, pub/sub, the private server. It knows no rooms."""
