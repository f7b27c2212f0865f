#!/usr/bin/env bash
# Prints every row that takes longer than its best peer, from 2^10 to 2^28 elements, worst first.
#
#   benches/losses.sh [PEER...]
#
# The peers are those of compare.sh, whose variables apply. The default is all for an NVIDIA GPU.
# ALL_ROWS names a file that gets the winning rows too, by an absolute path.
# On a CPU, `rayon` takes the rows that the benchmark times beside their peers itself.
set -euo pipefail
cd "$(dirname "$0")"
[ $# -gt 0 ] || set -- cuda arrays groups torch

for peer in "$@"; do
    case $peer in
    groups) rows=(each-) sizes=24,26,28 ;; # It has no shorter rows.
    torch | cudf | polars) rows=(keyed-) sizes=10,14,18,22,26,28 ;;
    arrays | numpy) rows=(array-) sizes=10,14,18,22,26,28 ;;
    cuda)
        rows=(sum min-max stats scan radix merge search median quartiles top select partition unique
            run-length reduce-by-key segment-sum sort-segments histogram exact-sum)
        sizes=10,12,14,16,18,20,22,24,26,28
        ;;
    *) rows=() sizes=10,12,14,16,18,20,22,24,26,28 ;;
    esac
    SIZES=${SIZES:-$sizes} ./compare.sh "$peer" "${rows[@]}"
done | tee "${ALL_ROWS:-/dev/null}" | awk '
    # The last two fields are the time of a peer, and that over ours.
    !/^#/ && NF >= 8 && $NF < 1 && (!(($1, $2) in worst) || $NF < worst[$1, $2]) {
        worst[$1, $2] = $NF
        line[$1, $2] = sprintf("%5.2f %-32s%11d%12.1f%12.1f", $NF, $1, $2, $3, $(NF - 1))
    }
    END {
        printf "%5s %-32s%11s%12s%12s\n", "ratio", "work", "elements", "us", "peer us"
        fflush()
        for (row in line) print line[row] | "sort -n"
    }'
