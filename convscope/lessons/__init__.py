"""Lessons: a question, a prediction, an experiment, and a check of one against the other."""
