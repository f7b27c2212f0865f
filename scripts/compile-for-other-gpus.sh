#!/usr/bin/env bash
# Compiles the `gpu` family for spir64 as standard OpenCL C, and for AMD's waves of 64 and of 32,
# without a GPU. It prints the most that each file's kernels need on each AMD processor.
# The argument is a folder that CLPRIMS_KEEP_SOURCES has filled. Without one, Oclgrind stands in
# for a device with 32 KiB of local memory and work-groups of 256, and every file must be reached.
set -euo pipefail
sources=${1:+$(realpath "$1")}
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
# Without AMD's built-in functions every kernel would call out, and the counts would mean nothing.
# They are bitcode of this clang's.
library=${ROCM_DEVICE_LIBS:-/usr/lib/x86_64-linux-gnu/amdgcn/bitcode}
command -v clang-15 >/dev/null || scripts/install.sh clang-15
[ -d "$library" ] || scripts/install.sh rocm-device-libs
export work library LC_ALL=C

if [ -z "$sources" ]; then
    sources=$work
    command -v oclgrind >/dev/null || scripts/install.sh oclgrind
    suite=$(scripts/build-suite.sh)
    CLPRIMS_KEEP_SOURCES=$sources CLPRIMS_CACHE=off CLPRIMS_DEVICE=Oclgrind \
        OCLGRIND_BUILD_OPTIONS=-cl-opt-disable oclgrind --local-mem-size 32768 --max-wgsize 256 \
        "$suite" -q --test-threads 1 --ignored fits_a_small_gpu rare_routes_build >&2
    for file in cl/*.cl; do
        name=$(basename "$file" .cl)
        [ "$name" = clprims ] || compgen -G "$sources/gpu-$name-*.cl" >/dev/null ||
            { echo "No program reached $file" >&2 && exit 1; }
    done
fi

compile() {
    local name=$work/$(basename "$1" .cl) processor
    sed -E -e '/^#define (always_inline|double needs_fp64)$/d; /ignored "-Weverything"/d' \
        -e 's/^#define (ON_CPU|USES_HOST_MEMORY|HAS_BUILT_INS|SUB_GROUP_\w+) [0-9]+$/#define \1 0/' \
        "$1" >"$name.gpu"
    clang-15 -x cl -cl-std=CL1.2 -target spir64 -pedantic-errors -O0 -c -emit-llvm -o /dev/null \
        -Wno-constant-logical-operand "$name.gpu" || return
    for processor in gfx906 gfx1030; do
        clang-15 -x cl -cl-std=CL1.2 -target amdgcn-amd-amdhsa -mcpu=$processor -w -O3 \
            --rocm-device-lib-path="$library" -S -o - "$name.gpu" |
            sed -nE "s/^ +\.(\w+): +([0-9]+)$/$(basename "${name%-*}") $processor \1 \2/p" \
                >>"$name.needs" || return
    done
}
export -f compile
printf '%s\0' "$sources"/gpu-*.cl |
    xargs -0 -n 1 -P "${JOBS:-$(nproc)}" bash -o pipefail -c 'compile "$1"' _

format='%-22s %-8s %5s %10s %8s %14s %12s\n'
printf "$format" file for wave registers spilled 'private bytes' 'local bytes'
awk -v format="$format" '
    { rows[$1 " " $2]; if ($4 > most[$1 " " $2, $3]) most[$1 " " $2, $3] = $4 }
    END {
        for (row in rows) {
            split(row, name)
            printf format, name[1], name[2], most[row, "wavefront_size"], most[row, "vgpr_count"],
                most[row, "vgpr_spill_count"] + 0, most[row, "private_segment_fixed_size"] + 0,
                most[row, "group_segment_fixed_size"] + 0
        }
    }' "$work"/*.needs | sort
