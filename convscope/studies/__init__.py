"""Several runs as one experiment: variants, seeds, their statistics and reports."""
