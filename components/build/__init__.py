"""The pieces of the Build page."""
