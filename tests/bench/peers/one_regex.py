"""The hook that people write first: one regular expression, in Python."""

import json
import re
import sys

DANGER = r"git +reset +--hard|git +push.* (-f|--force)( |$)|rm +-(rf|fr) +[/~]"

if re.search(DANGER, json.load(sys.stdin).get("tool_input", {}).get("command", "")):
    sys.stderr.write("destructive")
    sys.exit(2)
