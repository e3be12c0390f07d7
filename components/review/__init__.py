"""Where a finished run is right and wrong."""
