"""Compressing a finished run."""
