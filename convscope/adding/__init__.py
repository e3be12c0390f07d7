"""Turns what a user brings, such as code and a checkpoint, into a checked model."""
