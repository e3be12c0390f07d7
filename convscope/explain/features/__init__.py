"""Feature maps: what excites them, and how much they repeat one another."""
