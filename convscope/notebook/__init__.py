"""How results and progress look in a notebook."""
