#!/usr/bin/env bash
# Runs CUB, PyTorch and this crate's benchmark on one NVIDIA GPU, and prints the peer's time over ours.
#
#   benches/compare.sh [NAME_START]...
#
# SIZES lists the lengths as powers of two. CUB_BENCH and CLPRIMS_BENCH name programs that are
# already built, for a machine without nvcc or cargo.
set -euo pipefail
cd "$(dirname "$0")/.."
sizes=${SIZES:-20,24,28}
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

if [ -z "${CUB_BENCH:-}" ]; then
    CUB_BENCH=$work/cub
    nvcc -O3 -std=c++17 -arch=native benches/peers/cub.cu -o "$CUB_BENCH"
fi
ours=(cargo bench --quiet --bench primitives --)
[ -z "${CLPRIMS_BENCH:-}" ] || ours=("$CLPRIMS_BENCH")

IFS=, read -ra size_list <<<"$sizes"
"$CUB_BENCH" "${size_list[@]}" >"$work/peer"
python3 benches/peers/pytorch.py "${size_list[@]}" >>"$work/peer" ||
    echo "note: without PyTorch, the selections have no peer" >&2
CLPRIMS_DEVICE=${CLPRIMS_DEVICE:-NVIDIA} "${ours[@]}" --sizes "$sizes" "$@" >"$work/ours"
awk '
    # A variant ("scan-f32/odd") is held against the plain row of the peer at about its length.
    function row(name, elements) { return name SUBSEP int(log(elements) / log(2) + 0.5) }
    /^# work/ { printf "%s%12s%7s\n", $0, "peer us", "ratio"; next }
    /^#/ { print; next }
    NR == FNR { peer[row($1, $2)] = $3; next }
    {
        split($1, parts, "/")
        time = row($1, $2) in peer ? peer[row($1, $2)] : peer[row(parts[1], $2)]
        if (time) printf "%s%12.1f%7.2f\n", $0, time, time / $3; else print
    }' "$work/peer" "$work/ours"
