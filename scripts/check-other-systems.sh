#!/usr/bin/env bash
# Checks that the library compiles for systems that no test runs on. Nothing is linked.
set -euo pipefail
cd "$(dirname "$0")/.."

version=1.90
prefix=$(scripts/conda-prefix.sh "rust=$version")
export PATH=$prefix/bin:$PATH RUSTC=$prefix/bin/rustc
# So the host's C compiler may build the loader.
export CC_aarch64_unknown_linux_gnu=cc

for target in x86_64-pc-windows-msvc aarch64-apple-darwin aarch64-unknown-linux-gnu; do
    sysroot=$(scripts/conda-prefix.sh "rust-std-$target=$version")
    RUSTFLAGS="--sysroot $sysroot -D warnings" cargo check --quiet --locked --all-features \
        --target $target --target-dir target/other-systems
    echo "The library compiles for $target"
done
