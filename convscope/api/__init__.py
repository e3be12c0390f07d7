"""The functions that `import convscope` offers, and that the command line calls.

Each takes an optional `workspace`, and otherwise uses the default one.
"""
