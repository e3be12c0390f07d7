"""Putting a trained model to use: predictions, evaluation and robustness."""
