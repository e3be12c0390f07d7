"""Shows an image going through a network. Python computes a scene, and `browser/` draws it."""
