#!/usr/bin/env bash
# Refuses to publish a package.
set -euo pipefail
if [[ $(jq -r .tool_input.command) == *"npm publish"* ]]; then
  echo "CI publishes" >&2
  exit 2
fi
