#!/usr/bin/env bash
# Has the model use pnpm.
set -euo pipefail
jq '{hookSpecificOutput: {updatedInput: (.tool_input | .command |= sub("^npm"; "pnpm"))}}'
