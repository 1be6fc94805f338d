"""This module names the type of a JSON object, and writes one without spaces."""

import json
from typing import Any

Json = dict[str, Any]

compact_json = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False).encode
