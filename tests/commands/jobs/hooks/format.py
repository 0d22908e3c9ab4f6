#!/usr/bin/env python3
"""Indents the JSON file that was just edited, replacing it in one step."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

path = Path(json.load(sys.stdin)["tool_input"]["file_path"])
with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:
    json.dump(json.loads(path.read_text()), draft, indent=2)
shutil.copymode(path, draft.name)
Path(draft.name).replace(path)
