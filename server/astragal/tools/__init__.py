"""What helps an author: `astragal new`, `types` and `fuzz`."""
