"""Links, and what a server needs to be shared: its gate, and the visitor's quota."""
