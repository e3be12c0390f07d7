"""A package, so that the server and the browser can end with its last test."""
