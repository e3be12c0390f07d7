"""Images and data sets that a Python program holds: arrays, tensors and torch `Dataset`s."""
