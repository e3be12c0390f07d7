"""Class activation maps, and checks on whether to believe them."""
