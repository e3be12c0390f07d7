"""Tables that name images: their formats, and what their columns mean."""
