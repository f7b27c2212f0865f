#!/usr/bin/env bash
# Runs every test on the best OpenCL device, then the short ones under Oclgrind's checks.
# On Debian and Ubuntu it first installs PoCL and Oclgrind where they are missing.
set -euo pipefail
cd "$(dirname "$0")/.."

missing=()
grep -qs pocl /etc/OpenCL/vendors/*.icd || missing+=(pocl-opencl-icd)
command -v oclgrind >/dev/null || missing+=(oclgrind)
scripts/install.sh "${missing[@]}"

# Keeps the tests' programs out of the user's own cache.
export CLPRIMS_CACHE=${CLPRIMS_CACHE:-$PWD/target/program-cache}
cargo test --all-features

# Oclgrind crashes on optimised kernels, and exits with 0 after a finding: only stderr tells.
suite=$(cargo test --all-features --test suite --no-run 2>&1 | sed -n 's/.*Executable.*(\(.*\))/\1/p')
findings=$(mktemp)
trap 'cat "$findings" >&2; rm "$findings"' EXIT
# Its check of uninitialised values also crashes across threads, so each test has its own process.
"$suite" --list tiny_tiles_ | sed -n 's/: test$//p' |
    CLPRIMS_CACHE=off CLPRIMS_DEVICE=Oclgrind xargs -n 1 -P 2 \
        oclgrind --data-races --uninitialized --check-api --num-threads 1 \
        --build-options -cl-opt-disable "$suite" --exact 2>"$findings"
[ ! -s "$findings" ]
