#!/usr/bin/env python3
"""Keeps the model from editing files with secrets."""

import json
import sys
from pathlib import Path

if Path(json.load(sys.stdin)["tool_input"]["file_path"]).name.startswith(".env"):
    decision = {
        "hookEventName": "PreToolUse",
        "permissionDecision": "deny",
        "permissionDecisionReason": "it holds secrets",
    }
    print(json.dumps({"hookSpecificOutput": decision}))
