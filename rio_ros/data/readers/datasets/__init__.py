"""Public datasets, each with its own reference."""
