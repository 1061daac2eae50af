"""`astragal dev`: a node that starts again on each save, with a playground. `serve` imports none of it."""
