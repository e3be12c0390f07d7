"""Searching for an augmentation policy."""
