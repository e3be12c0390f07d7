"""Reads a user's files as a data set."""
