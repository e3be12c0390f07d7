"""Adding a model of one's own, and looking after it."""
