"""Random changes to training images, and the policies that choose them."""
