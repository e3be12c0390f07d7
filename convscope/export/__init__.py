"""A model as files that need no Convscope."""
