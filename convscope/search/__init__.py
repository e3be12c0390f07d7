"""Finds networks and augmentation policies."""
