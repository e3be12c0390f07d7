"""Users' own Python blocks, from the folder `CONVSCOPE_BLOCKS` or from a script.

Each is held as text and run from that text, so that a worker or a run needs none of their files.
"""
