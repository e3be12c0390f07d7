"""A server that a class shares: who may enter, and each visitor's workspace and quota."""
