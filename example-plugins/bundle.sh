#!/usr/bin/env bash
# Builds the bundled plugins into host/builtin/, which is committed so that
# installing hookbox needs no Wasm toolchain.
#
#   example-plugins/bundle.sh [--check] [NAME]...
#
# With --check, nothing is written, and the script fails if a committed
# component differs from what its source builds. With one version of rustc the
# bytes are the same from any checkout path and any CARGO_HOME.
set -euo pipefail
cd "$(dirname "$0")/.."

check=false
if [[ ${1-} == --check ]]; then
    check=true
    shift
fi

names=("$@")
if ((${#names[@]} == 0)); then
    for manifest in example-plugins/*/Cargo.toml; do
        folder=$(dirname "$manifest")
        [[ ! -e $folder/plugin.toml ]] || names+=("$(basename "$folder")")
    done
fi

# The default guards load on every event and use nothing of WASI, so they are built
# without it. Its types would be a tenth of a whole `run`.
target_of() {
    case $1 in
    shell-guard | secret-guard) echo wasm32-unknown-unknown ;;
    *) echo wasm32-wasip2 ;;
    esac
}
sysroot=$(rustc --print sysroot)
export CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_LINKER=wasm-component-ld
for target in wasm32-wasip2 wasm32-unknown-unknown; do
    [[ -d $sysroot/lib/rustlib/$target ]] || rustup target add $target
    cargo fetch --locked --quiet --target $target --target host-tuple
done

# Panic messages hold source paths, so give each source root a fixed name.
commit=$(rustc -vV | sed -n 's/^commit-hash: //p')
flags=("--remap-path-prefix=$sysroot/lib/rustlib/src/rust=/rustc/$commit")
for registry in "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*; do
    flags+=("--remap-path-prefix=$registry=/crates")
done
flags+=(-Ctarget-feature=+simd128)
CARGO_ENCODED_RUSTFLAGS=$(IFS=$'\x1f' && echo "${flags[*]}")
export CARGO_ENCODED_RUSTFLAGS

mkdir -p host/builtin
target_dir=${CARGO_TARGET_DIR:-target}
status=0
for name in "${names[@]}"; do
    target=$(target_of "$name")
    # One at a time, or cargo would merge the features of their dependencies.
    cargo build --locked --quiet --package "$name" --profile plugin --target "$target" --target-dir "$target_dir"
    built=$target_dir/$target/plugin/${name//-/_}.wasm
    committed=host/builtin/$name.wasm
    if ! $check; then
        install -m 644 "$built" "$committed"
        echo "$committed: $(wc -c <"$committed") bytes"
    elif cmp -s "$built" "$committed"; then
        echo "$committed matches its source"
    else
        echo "$committed is not what $(rustc -V) builds; run example-plugins/bundle.sh $name" >&2
        status=1
    fi
done
exit $status
