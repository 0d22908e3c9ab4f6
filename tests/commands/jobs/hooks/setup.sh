#!/usr/bin/env bash
# Checks for Node, and sets a variable for the agent's later shell commands.
set -euo pipefail
node --version > /dev/null
echo "export NODE_ENV=test" >> "$CLAUDE_ENV_FILE"
