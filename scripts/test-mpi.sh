#!/usr/bin/env bash
# Lints the MPI example, and tests it under `mpirun` on this machine alone.
# On Debian and Ubuntu it first installs PoCL, Open MPI and libclang where they are missing.
set -euo pipefail
cd "$(dirname "$0")/.."

missing=()
grep -qs pocl /etc/OpenCL/vendors/*.icd || missing+=(pocl-opencl-icd)
command -v mpirun >/dev/null || missing+=(openmpi-bin)
# The compiler wrapper comes with `mpirun`, before the headers do.
mpicc -E -include mpi.h -x c /dev/null >/dev/null 2>&1 || missing+=(libopenmpi-dev)
# The `mpi` crate makes its bindings with libclang.
[ -n "${LIBCLANG_PATH:-}" ] || compgen -G '/usr/lib/llvm-*/lib/libclang.so' >/dev/null ||
    compgen -G '/usr/lib*/libclang.so*' >/dev/null || missing+=(libclang-dev)
scripts/install.sh "${missing[@]}"

export CLPRIMS_CACHE=${CLPRIMS_CACHE:-$PWD/target/program-cache}
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target}
cd examples/mpi
cargo fmt --check
cargo clippy --all-targets -- -D warnings
cargo test -- --test-threads 1
