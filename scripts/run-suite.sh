#!/usr/bin/env bash
# Runs the suite, or its tests whose names contain a NAME. It also tries each test that is ignored
# because it "needs" something. One that cannot run here stays ignored, or with --strict fails.
# Usage: scripts/run-suite.sh [--strict] [NAME...]
set -euo pipefail
export STRICT=
if [ "${1:-}" = --strict ]; then
    STRICT=1
    shift
fi
SUITE=$("$(dirname "$0")/build-suite.sh")
# To save a program, PoCL compiles each kernel once more, and it has a cache of its own anyway.
# The tests of the cache name their own folders.
export SUITE CLPRIMS_CACHE=${CLPRIMS_CACHE:-off}

names() { "$SUITE" --list "$@" | sed -n 's/: test$//p'; }

for name in "$@"; do
    if [ -z "$(names "$name")" ]; then
        echo "No test's name contains $name" >&2
        exit 1
    fi
done

try_test() {
    local log need
    if log=$("$SUITE" --ignored --exact "$1" 2>&1); then
        echo "test $1 ... ok"
    elif need=$(sed -n 's/^cannot run here: //p' <<<"$log") && [[ $need && ! $STRICT ]]; then
        echo "test $1 ... ignored, $need"
    else
        printf '%s\ntest %s ... FAILED\n' "$log" "$1"
        return 1
    fi
}

# A driver that ends the process takes the other tests' results with it, so each then runs alone.
run_tests() {
    local status=0 name
    "$SUITE" -q --test-threads 1 --exact "$@" || status=$?
    if ((status > 128 && $# == 1)); then
        echo "test $1 ... FAILED, by signal $((status - 128))"
    elif ((status > 128)); then
        for name in "$@"; do run_tests "$name"; done
    fi
    ((status == 0))
}
export -f try_test run_tests

with_needs=$(names --ignored "$@" | xargs -r "$SUITE" --exact |
    sed -n 's/^test \(.*\) \.\.\. ignored, needs .*/\1/p')
status=0
# PoCL compiles on one thread a process, so the tests are shared among several.
comm -23 <(names "$@" | sort) <(sort <<<"$with_needs") |
    xargs -r -n 6 -P "$(nproc)" bash -c 'run_tests "$@"' _ || status=1
xargs -r -n 1 -P "$(nproc)" bash -c 'try_test "$1"' _ <<<"$with_needs" || status=1
exit $status
