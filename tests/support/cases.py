"""Small graphs that trip miners up, with their answers."""

import json
from pathlib import Path

CASES = json.loads(Path(__file__).with_name("cases.json").read_text(encoding="utf-8"))
