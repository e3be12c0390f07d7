"""Searches over the options and blocks that are marked in a network."""
