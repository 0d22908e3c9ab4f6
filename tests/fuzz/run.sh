#!/bin/bash
# Fuzzes each target, starting from the repository's own examples. Needs `cargo install cargo-fuzz`.
#
#   tests/fuzz/run.sh [SECONDS [TARGET]...]
set -euo pipefail
cd "$(dirname "$0")/../.."

seconds=${1:-300}
targets=("${@:2}")
((${#targets[@]})) || targets=(event hooks_file manifest patch reply shell_guard)

# Each line of the input becomes one file in the folder.
split_lines() { sort -u | split --lines 1 --suffix-length 4 - "$1/line-"; }

seed() {
    case $1 in
    event) cp tests/payloads/*/*.json --backup=numbered "$2" ;;
    hooks_file)
        awk -v to="$2" '/^```(json|toml)/ { file = to "/doc-" NR; next } /^```/ { file = "" } file { print >file }' docs/hooks-files.md
        cat example-plugins/shell-guard/tests/guard/cases/* | split_lines "$2"
        ;;
    manifest) cp example-plugins/*/plugin.toml --backup=numbered "$2" ;;
    patch) jq -r 'select(.tool_name == "apply_patch").tool_input.command' tests/payloads/codex/*.json >"$2/patch" ;;
    reply) grep -o 'r#"{.*"#' host/src/command/reply/tests.rs | sed 's/^r#"//; s/"#$//' | split_lines "$2" ;;
    shell_guard) cat example-plugins/shell-guard/tests/guard/cases/* | split_lines "$2" ;;
    esac
}

status=0
for target in "${targets[@]}"; do
    corpus=tests/fuzz/corpus/$target
    [ -d "$corpus" ] || { mkdir -p "$corpus" && seed "$target" "$corpus"; }
    cargo fuzz run --fuzz-dir tests/fuzz --sanitizer none --codegen-units 16 --debug-assertions "$target" -- \
        -max_total_time="$seconds" -max_len=4096 -timeout=10 -verbosity=0 -print_final_stats=1 || status=1
done
exit $status
