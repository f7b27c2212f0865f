#!/usr/bin/env bash
# Runs a command with an OpenCL runtime from conda-forge as the only one. Linux on x86-64 only.
# Usage: scripts/on-runtime.sh pocl-cpu=5|pocl-cpu=7|intel-opencl-rt COMMAND...
set -euo pipefail
prefix=$("$(dirname "$0")/conda-prefix.sh" "$1")
echo "On $1"
shift
unset OCL_ICD_FILENAMES CLPRIMS_DEVICE
OCL_ICD_VENDORS=$prefix/etc/OpenCL/vendors exec "$@"
