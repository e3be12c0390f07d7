"""Making a trained model smaller: what each method would do, and doing it."""
