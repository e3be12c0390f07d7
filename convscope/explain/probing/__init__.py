"""Runs a network and reads its layers, without changing it."""
