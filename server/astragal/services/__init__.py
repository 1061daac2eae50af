"""What lives outside rooms. Each service answers its own queries, and most consume the outbox."""
