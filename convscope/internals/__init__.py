"""Every use of a library's private names. Each has a test that fails when the library changes."""
