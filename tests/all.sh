#!/bin/bash
# Every test, after installing what they need.
set -euo pipefail
cd "$(dirname "$0")/.."

tests/setup.sh
example-plugins/bundle.sh --check
tests/examples.sh
cargo test --locked --workspace --no-fail-fast
