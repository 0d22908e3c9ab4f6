#!/usr/bin/env bash
# Runs the project's tests after an edit, and hands a failure to the model.
set -euo pipefail
if ! python3 -m unittest discover -s tests > build/tests.txt 2>&1; then
  grep '^FAIL' build/tests.txt >&2
  exit 2
fi
