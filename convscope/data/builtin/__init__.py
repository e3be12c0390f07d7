"""The data sets and photos that need no import."""
