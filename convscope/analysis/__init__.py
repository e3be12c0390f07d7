"""What a network costs and sees, found without allocating its weights."""
