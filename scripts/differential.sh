#!/usr/bin/env bash
# Runs the differential test on plans FIRST to END - 1, one process each, and counts the cases.
# Usage: scripts/differential.sh FIRST END ['cases=0..100 bits=17']
# SUITE names a test binary that is already built, and JOBS the number of processes at a time.
set -euo pipefail
first=${1:?the first plan} end=${2:?the end of the plans}
export SETTINGS=${3:-} CLPRIMS_CACHE=${CLPRIMS_CACHE:-off}
SUITE=$("$(dirname "$0")/build-suite.sh")

# A crash is a failure too, and ends one plan only.
run_plan() {
    if log=$(CLPRIMS_DIFFERENTIAL="$SETTINGS plans=$1" "$SUITE" --nocapture every_primitive_matches 2>&1); then
        grep '^plan .* passed' <<<"$log"
    else
        printf '%s\nplan %s failed with status %s\n' "$log" "$1" "$?"
    fi
}
export -f run_plan
export SUITE

seq "$first" $((end - 1)) | xargs -n 1 -P "${JOBS:-$(nproc)}" bash -c 'run_plan "$1"' _ | {
    cases=0 passed=0
    # Line by line, so that a run that is stopped has shown how far it came.
    while IFS= read -r line; do
        echo "$line"
        if [[ $line =~ ^plan\ [0-9]+\ passed\ ([0-9]+) ]]; then
            cases=$((cases + BASH_REMATCH[1])) passed=$((passed + 1))
        elif [[ $line =~ ^plan\ [0-9]+\ failed ]]; then
            failed=$((${failed:-0} + 1))
        fi
    done
    echo "$cases cases passed; ${failed:-0} of $((end - first)) plans failed"
    [ "${failed:-0}" = 0 ] && [ $passed = $((end - first)) ]
}
