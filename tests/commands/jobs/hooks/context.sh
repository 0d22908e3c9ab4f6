#!/usr/bin/env bash
# Tells the model which branch it is on, and the team's rules.
set -euo pipefail
echo "Branch $(git branch --show-current). $(cat RULES.md)"
