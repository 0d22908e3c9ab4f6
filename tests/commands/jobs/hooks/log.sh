#!/usr/bin/env bash
# Keeps a log of shell commands, and counts them for a later hook.
set -euo pipefail
jq -c '{tool: .tool_name, command: .tool_input.command}' >> "$CLAUDE_PROJECT_DIR/.claude/logs/tools.jsonl"
echo >> "$TMPDIR/calls"
