"""The type of a JSON object, and the shortest way to write one."""

import json
from typing import Any

Json = dict[str, Any]

compact = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False).encode
