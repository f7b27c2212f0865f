#!/usr/bin/env bash
# Runs a peer and this crate's benchmark on one device, and prints the peer's time over ours.
#
#   benches/compare.sh PEER [NAME_START]...
#
# PEER is one of these:
#   cuda             CUB and PyTorch, on an NVIDIA GPU
#   arrays, numpy    for the rows that start with `array-`: PyTorch there, and NumPy on the CPU
#   groups           for `each-`: PyTorch and CuPy
#   torch, cudf      for `keyed-`; and `polars` on the CPU
#   rayon            none but those that the benchmark times itself on a CPU
#   boost, pyopencl  on any OpenCL device, of whose name CLPRIMS_DEVICE must give a part
# SIZES lists the lengths as powers of two. PEER_BENCH and CLPRIMS_BENCH name programs that are
# already built, for a machine without compilers.
set -euo pipefail
cd "$(dirname "$0")/.."
sizes=${SIZES:-20,24,28}
IFS=, read -ra size_list <<<"$sizes"
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
peer=${PEER_BENCH:-$work/program}

case ${1:-} in
cuda)
    export CLPRIMS_DEVICE=${CLPRIMS_DEVICE:-NVIDIA}
    [ -x "$peer" ] || nvcc -O3 -std=c++17 -arch=native benches/peers/cub.cu -o "$peer"
    "$peer" "${size_list[@]}"
    python3 -B benches/peers/pytorch.py "${size_list[@]}" ||
        echo "note: without PyTorch, the selections have no peer" >&2
    ;;
groups)
    export CLPRIMS_DEVICE=${CLPRIMS_DEVICE:-NVIDIA}
    python3 -B benches/peers/groups.py "${size_list[@]}"
    ;;
arrays | numpy)
    [ "$1" = numpy ] || export CLPRIMS_DEVICE=${CLPRIMS_DEVICE:-NVIDIA}
    for size in "${size_list[@]}"; do
        python3 -B benches/peers/arrays.py "${1/arrays/torch}" "$size"
    done
    ;;
rayon) echo '# rayon' ;;
torch | cudf | polars)
    [ "$1" = polars ] || export CLPRIMS_DEVICE=${CLPRIMS_DEVICE:-NVIDIA}
    python3 -B benches/peers/keyed.py "$1" "${size_list[@]}"
    ;;
boost)
    [ -x "$peer" ] || c++ -O2 -std=c++17 benches/peers/boost.cpp -l:libOpenCL.so.1 -o "$peer"
    "$peer" "${CLPRIMS_DEVICE:?give a part of the name of the device}" "${size_list[@]}"
    ;;
pyopencl)
    python3 -B benches/peers/py_opencl.py \
        "${CLPRIMS_DEVICE:?give a part of the name of the device}" "${size_list[@]}"
    ;;
*)
    echo "usage: benches/compare.sh PEER [NAME_START]..." >&2
    exit 2
    ;;
esac >"$work/peer"
shift

ours=(cargo bench --quiet --bench primitives --)
[ -z "${CLPRIMS_BENCH:-}" ] || ours=("$CLPRIMS_BENCH")
"${ours[@]}" --sizes "$sizes" "$@" >"$work/ours"
awk '
    # A variant ("scan-f32/odd") is held against the plain row of the peer at about its length.
    function row(name, elements) { return name SUBSEP int(log(elements) / log(2) + 0.5) }
    /^# work/ { printf "%s%12s%7s\n", $0, "peer us", "ratio"; next }
    /^#/ { print; next }
    # Of several ways to one result, the quickest counts.
    NR == FNR { at = row($1, $2); if (!(at in peer) || $3 < peer[at]) peer[at] = $3; next }
    {
        split($1, parts, "/")
        time = row($1, $2) in peer ? peer[row($1, $2)] : peer[row(parts[1], $2)]
        if (time) printf "%s%12.1f %6.2f\n", $0, time, time / $3; else print
    }' "$work/peer" "$work/ours"
