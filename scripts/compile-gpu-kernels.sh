#!/usr/bin/env bash
# Compiles the inline PTX, each form of the sub-group code, and the rest as standard OpenCL C,
# without a GPU. The argument is a folder that CLPRIMS_KEEP_SOURCES has filled: by default, the one
# that scripts/oclgrind.sh leaves.
set -euo pipefail
sources=$(realpath "${1:-$(dirname "$0")/../target/kept-sources}")
cd "$(dirname "$0")/.."
command -v clang >/dev/null || scripts/install.sh clang
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
# clang does not read the text of inline PTX, so NVIDIA's assembler does. It needs no card.
ptxas=$(scripts/conda-prefix.sh cuda-nvcc-tools=12)/bin/ptxas
export work ptxas LC_ALL=C

# Each reads OpenCL C, and writes the file that is its argument.
to_ptx() {
    clang -x cl -cl-std=CL1.2 -Xclang -cl-ext=+all -target nvptx64-nvidia-cuda -march=sm_80 \
        -O0 -S -o "$1" - &&
        "$ptxas" --compile-only -O0 -arch sm_90 -o "$1.o" "$1" && rm "$1.o"
}
to_spir() { clang -x cl -cl-std="$standard" -target spir64 -O0 -S -emit-llvm -o "$1" -; }

# Usage: compile FORM SOURCE
compile() {
    local form=$1 source=$2 compiler=to_spir standard settings setting
    local edits=(-e '/^#define always_inline$/d')
    case $form in
    ptx) compiler=to_ptx settings=(PTX=9) ;;
    shuffles) standard=CL3.0 settings=(SUB_GROUP_{WARP=16,REQUIRED=16,SHUFFLES=1,BALLOTS=1}) ;;
    barriers) standard=CL2.0 settings=(SUB_GROUP_WARP=32) ;;
    esac
    # Tiny tiles have work-groups too small for a warp.
    for setting in "${settings[@]}" GROUP=64 ON_CPU=0 USES_HOST_MEMORY=0; do
        if ! grep -q "^#define ${setting%=*} [0-9]*$" "$source"; then
            echo "$source does not define ${setting%=*}" >&2
            return 1
        fi
        edits+=(-e "s/^#define ${setting%=*} [0-9]*$/#define ${setting/=/ }/")
    done
    sed "${edits[@]}" "$source" | $compiler "$work/$(basename "$source" .cl).$form" && return
    echo "$source does not compile with $form" >&2
    return 1
}
# Either family may be forced on the other kind of device.
check_standard() {
    for on_cpu in 0 1; do
        sed -E -e '/^#define (always_inline|double needs_fp64)$/d; /ignored "-Weverything"/d' \
            -e 's/^#define HAS_BUILT_INS 1$/#define HAS_BUILT_INS 0/' \
            -e "s/^#define ON_CPU [01]$/#define ON_CPU $on_cpu/" "$1" |
            clang -x cl -cl-std=CL1.2 -target spir64 -pedantic-errors -fsyntax-only \
                -Wno-constant-logical-operand - && continue
        echo "$1 is not standard OpenCL C with ON_CPU $on_cpu" >&2
        return 1
    done
}
export -f compile check_standard to_ptx to_spir

printf '%s\0' "$sources"/{gpu,cpu}-*.cl |
    xargs -0 -n 1 -P "$(nproc)" bash -o pipefail -c 'check_standard "$1"' _

{
    printf 'ptx "%s"\n' "$sources"/nvidia-*.cl
    grep -l '"lib/warp.cl"' "$sources"/gpu-*.cl | sed 's/.*/shuffles "&"\nbarriers "&"/'
} | xargs -L 1 -P "$(nproc)" bash -c 'compile "$@"' _

# The building blocks for users' kernels stand alone.
to_ptx "$work/clprims.ptx" <<'CL'
#define CLPRIMS_GROUP_SIZE 64
#define CLPRIMS_PTX 1
#include "cl/clprims.cl"
CLPRIMS_COLLECTIVES(sum, uint, 0, a + b)
kernel void use(global uint *x) {
    local sum_storage_t storage;
    *x = sum_warp_inclusive(*x, &storage);
}
CL
grep -q 'shfl\.sync' "$work/clprims.ptx" || missed+=("the PTX of clprims.cl")
rm "$work/clprims.ptx"

for file in cl/*.cl; do
    name=$(basename "$file" .cl)
    [ "$name" = clprims ] || compgen -G "$work/nvidia-$name-*.ptx" >/dev/null || missed+=("$file")
done
# Only what a kernel calls reaches the output.
instructions=$(grep -rh --exclude clprims.cl __asm__ cl |
    grep -oP '[" ]\K[a-z]\w*(\.\w+)+' | sort -u)
for instruction in ${instructions:?}; do
    grep -qF "$instruction" "$work"/*.ptx || missed+=("$instruction")
done
functions=$(grep -rhoP '\w*sub_group_\w+(?=\()' cl | sort -u)
for function in ${functions:?}; do
    grep -qF "$function" "$work"/*.{shuffles,barriers} || missed+=("$function")
done
if [ -n "${missed+any}" ]; then
    printf 'No compiled program reached %s\n' "${missed[@]}" >&2
    exit 1
fi
echo "clang compiled $(ls "$work" | wc -l) programs, with $(wc -w <<<"$instructions") PTX" \
    "instructions and $(wc -w <<<"$functions") sub-group functions"
