"""The pieces of the Features page."""
