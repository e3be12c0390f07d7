import json
from pathlib import Path

STORED = Path(__file__).with_name("0.2.0")
VALUES = json.loads((STORED / "values.json").read_text("utf-8"))
