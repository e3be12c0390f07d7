"""Users' Python code: finding what it needs, carrying it as text, and running it once trusted.

Code is carried as `Files`: each file's text by its path, as in `{"models/resnet.py": "…"}`.
"""

from collections.abc import Mapping

Files = Mapping[str, str]
