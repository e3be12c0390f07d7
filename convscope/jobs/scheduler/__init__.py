"""Decides which run gets a worker, and writes its events into the workspace."""
