"""What a network is trained to do. A task owns collation, loss and metrics."""
