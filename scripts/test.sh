#!/usr/bin/env bash
# Runs every test on the best OpenCL device, then the short ones under Oclgrind's checks.
# On Debian and Ubuntu it first installs PoCL and Oclgrind where they are missing.
set -euo pipefail
cd "$(dirname "$0")/.."

missing=()
grep -qs pocl /etc/OpenCL/vendors/*.icd || missing+=(pocl-opencl-icd)
command -v oclgrind >/dev/null || missing+=(oclgrind)
scripts/install.sh "${missing[@]}"

# To save a program, PoCL compiles each kernel once more, and it has a cache of its own anyway.
# The tests of the cache name their own folders.
export CLPRIMS_CACHE=${CLPRIMS_CACHE:-off}

cargo test --all-features --no-run
suite=$(cargo test --all-features --test suite --no-run 2>&1 | sed -n 's/.*Executable.*(\(.*\))/\1/p')
# PoCL compiles on one thread a process, so the tests are shared among several.
"$suite" --list | sed -n 's/: test$//p' |
    xargs -n 6 -P "$(nproc)" "$suite" -q --test-threads 1 --exact
mapfile -t others < <(ls tests | sed '/^suite$/d; s/\.rs$//; s/^/--test=/')
cargo test --all-features --lib "${others[@]}"
cargo test --all-features --doc

scripts/oclgrind.sh "$suite"
