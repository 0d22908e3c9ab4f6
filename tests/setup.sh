#!/bin/bash
# Installs what the tests need beside Rust, and does nothing if it is all there.
set -euo pipefail

rustup --quiet target add wasm32-wasip2 wasm32-unknown-unknown
rustup --quiet component add clippy rustfmt

packages=()
# Each is a program and the Debian package that has it.
for need in clang:clang wasm-ld:lld docker-registry:docker-registry git:git ip:iproute2 jq:jq \
    node:nodejs npm:npm openssl:openssl python3:python3 shellcheck:shellcheck strace:strace \
    unshare:util-linux; do
    command -v "${need%%:*}" >/dev/null || packages+=("${need#*:}")
done
python3 -c 'import ensurepip' 2>/dev/null || packages+=(python3-venv)
if command -v dpkg >/dev/null; then
    for library in wasi-libc libclang-rt-dev-wasm32; do
        dpkg --status "$library" >/dev/null 2>&1 || packages+=("$library")
    done
fi
[ ${#packages[@]} -eq 0 ] && exit

if ! command -v apt-get >/dev/null; then
    echo "The tests need these, by their Debian names: ${packages[*]}" >&2
    exit 1
fi
as_root=(env DEBIAN_FRONTEND=noninteractive)
[ "$(id -u)" -eq 0 ] || as_root=(sudo "${as_root[@]}")
echo "Installing ${packages[*]}"
"${as_root[@]}" apt-get -qq update
"${as_root[@]}" apt-get -qq install --yes --no-install-recommends "${packages[@]}"
