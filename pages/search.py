from components.common.frame import heading

heading("Search", "")
