"""Times every feature in the browser, on the command line and in Python, at three sizes.

python -m benchmarks.everything [--faces FACE…] [--sizes SIZE…]
"""
