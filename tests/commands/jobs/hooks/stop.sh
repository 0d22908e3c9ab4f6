#!/usr/bin/env bash
# Sends the model back to work while a file has a TODO.
set -euo pipefail
if files=$(git grep --untracked -l TODO -- src); then
  jq -n --arg files "$files" '{decision: "block", reason: "Finish \($files)"}'
fi
