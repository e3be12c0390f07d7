"""Taking a run out of the app, and bringing one in."""
