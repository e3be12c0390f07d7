"""Boxes as labelling tools write them, with one reader for each format."""
