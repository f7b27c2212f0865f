#!/usr/bin/env bash
# Runs tests on PoCL 7 and on Intel's CPU runtime, which both have sub-groups. Linux on x86-64 only.
# The arguments are names of tests: by default, those of what only these runtimes show.
# The runtimes come from conda-forge, and go into target/runtimes.
set -euo pipefail
cd "$(dirname "$0")/.."

[ $# -gt 0 ] || set -- sub_groups interop padding
runtimes=$PWD/target/runtimes
unset OCL_ICD_FILENAMES CLPRIMS_DEVICE
# Asking PoCL for a binary to cache makes it compile each program again.
export CLPRIMS_CACHE=${CLPRIMS_CACHE:-off}

for package in pocl-cpu=7 intel-opencl-rt; do
    prefix=$runtimes/${package%=*}
    export OCL_ICD_VENDORS=$prefix/etc/OpenCL/vendors
    if ! compgen -G "$OCL_ICD_VENDORS/*.icd" >/dev/null; then
        if ! command -v micromamba >/dev/null; then
            echo "Install micromamba and put it on PATH: it fetches $package from conda-forge." >&2
            exit 1
        fi
        micromamba create --yes --quiet --root-prefix "$runtimes/mamba" --prefix "$prefix" \
            --override-channels --channel conda-forge "$package"
    fi
    echo "Testing on $package"
    cargo test --all-features --test suite -- "$@"
done
