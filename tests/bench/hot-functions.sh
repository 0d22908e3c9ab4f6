#!/bin/bash
# Writes host/hot-functions.txt, the functions that `hookbox run` executes. It needs valgrind.
set -euo pipefail
cd "$(dirname "$0")/../.."

repository=$PWD
cargo rustc --locked --release -p hookbox --bin hookbox -- -C strip=none
hookbox=${CARGO_TARGET_DIR:-$repository/target}/$(rustc --print host-tuple)/release/hookbox
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/project"
cd "$scratch/project"

# Each event runs once beforehand, so that nothing is compiled under the profiler.
profile() {
    local run=("$hookbox" run --agent claude --home "$scratch")
    local event="{\"session_id\": \"s\", \"cwd\": \"$PWD\", \"hook_event_name\": \"$1\", $2}"
    "${run[@]}" <<<"$event" >/dev/null
    valgrind --quiet --tool=callgrind --demangle=no --compress-strings=no \
        --callgrind-out-file="$scratch/%p.calls" "${run[@]}" <<<"$event" >/dev/null
}
profile PreToolUse '"tool_name": "Bash", "tool_input": {"command": "cargo test 2>&1 | tail"}'
profile PreToolUse '"tool_name": "Bash", "tool_input": {"command": "git reset --hard"}'
profile PreToolUse '"tool_name": "Write", "tool_input": {"file_path": "a", "content": "b\n"}'
profile PostToolUse '"tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_response": {"stdout": "a\n"}'
profile UserPromptSubmit '"prompt": "Hello"'
profile Stop '"stop_hook_active": false'

# Hashes differ from build to build, and the start of a name is enough to tell it.
# valgrind cannot run the sandbox, so the modules for commands are added whole.
{
    sed -n 's/^fn=\(_[ZR]\)/\1/p' "$scratch"/*.calls
    printf '%s\n' _ZN7hookbox7command{3run,5reply} _ZN7hookbox7sandbox _ZN8landlock
} | sed -E "s/'[0-9]+$//; s/17h[0-9a-f]{16}E.*/17h/" | cut -c -72 | LC_ALL=C sort -u >"$repository/host/hot-functions.txt"
