#!/bin/bash
# Runs the example hosts, and the crate that docs/library.md shows, from outside the workspace.
set -euo pipefail
cd "$(dirname "$0")/.."

repository=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$repository/target}
built=$CARGO_TARGET_DIR/$(rustc --print host-tuple)/debug

expect() {
    local output
    output=$("${@:2}")
    echo "$output"
    [[ $output == *"$1"* ]] || { echo "expected \"$1\" from: ${*:2}" >&2 && exit 1; }
}

cargo test --locked --workspace --no-run --quiet
expect "continue: Check your work." "$built/examples/agent_loop"

npm ci --silent --ignore-scripts --no-audit --no-fund
node_modules/.bin/tsc --project tsconfig.node.json --noEmit false --rewriteRelativeImportExtensions --outDir "$scratch/js"
python=$(python3 -c 'import sys; print(sys.executable)')
host=(env -i -C "$scratch" HOME="$scratch" PATH="$built")
expect "git reset --hard: block" "${host[@]}" "$python" "$repository/host/examples/serve_host.py"
expect "git reset --hard: block" "${host[@]}" "$(node -p process.execPath)" "$(find "$scratch/js" -name serve_host.mjs)"

code_block() { awk -v fence="\`\`\`$1" '$0 == fence { on = 1; next } on && /^```/ { exit } on' docs/library.md; }
mkdir -p "$scratch/embed/src"
code_block rust >"$scratch/embed/src/main.rs"
{
    printf '[package]\nname = "embed"\nedition = "2024"\n[profile.dev]\ndebug = false\n'
    code_block toml
    printf '[patch.crates-io]\nhookbox.path = "%s"\n' "$repository/host"
} >"$scratch/embed/Cargo.toml"
cp Cargo.lock "$scratch/embed"
plugin=$repository/host/builtin/shell-guard.wasm
cd "$scratch/embed"
expect "Block" cargo run --quiet -- "$plugin" "$(sha256sum "$plugin" | cut -d ' ' -f 1)"
