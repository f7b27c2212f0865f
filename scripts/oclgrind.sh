#!/usr/bin/env bash
# Runs the suite, whose path is the argument, under Oclgrind: every kernel of every family on tiny
# tiles, and every primitive on small devices. The suite needs the `tracing` feature.
set -euo pipefail
suite=$(realpath "$1")
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
export CLPRIMS_CACHE=off CLPRIMS_DEVICE=Oclgrind LC_ALL=C
unset CLPRIMS_DIFFERENTIAL

# Each line of input is one process: Oclgrind's options, then a test. Its checks crash across
# threads and on optimised kernels. It exits with 0 after a finding, so only stderr tells.
check() {
    OCLGRIND_BUILD_OPTIONS=-cl-opt-disable \
        xargs -L 1 -P "$(nproc)" oclgrind --data-races --uniform-writes --check-api \
        --num-threads 1 --max-errors 5 2>"$work/findings" && [ ! -s "$work/findings" ]
}

fail() {
    cat "$work/findings" >&2
    echo "$1" >&2
    exit 1
}

# Fails if there is none.
tests_named() {
    "$suite" --list "$1" | grep ': test$' |
        sed "s|\(.*\): test|'$suite' -q --include-ignored --exact \1|"
}

with_every_check() { tests_named "$1" | sed 's/^/--uninitialized /'; }

for planted in 'race:data race' 'wild_read:Invalid read' 'uninitialised_value:Uninitialized'; do
    if with_every_check "planted_${planted%:*}" | check >/dev/null ||
        ! grep -q "${planted#*:}" "$work/findings"; then
        fail "Oclgrind missed a planted fault: ${planted#*:}"
    fi
done

# These programs hold every kernel, so scripts/compile-gpu-kernels.sh starts from them.
sources=$PWD/target/kept-sources
rm -rf "$sources"
mkdir -p "$sources"
# A scan in the `cpu` family shares a group out only if a compute unit would be idle.
with_every_check tiny_tiles_ | sed '/from_falling::cpu$/s/^/--compute-units 2 /' |
    CLPRIMS_LAUNCH_LOG=$work/launched CLPRIMS_KEEP_SOURCES=$sources check || fail "A test failed"

# The kernels that a family has no way to launch.
foreign_to() {
    local blocks='radix_count_blocks radix_scan_counts radix_move_blocks radix_choose_buckets'
    blocks+=' radix_sort_buckets'
    case $1 in
    nvidia) echo "$blocks" segments_{find,after}_totals segments_mend merge_cut_few \
        scan_measure_blocks ;;
    gpu) echo "$blocks" segments_{find,after}_totals merge_few ;;
    cpu) echo radix_{count_all,sweep,sample,rank_runs} merge_{,cut_}few segments_{look_back,mend} \
        scan_measure_blocks ;;
    esac | tr ' ' '\n'
}

grep -rhoP '^\s*(KERNEL|kernel)\b.*?\bvoid \K\w+' cl | sort -u >"$work/declared"
for family in nvidia gpu cpu; do
    foreign_to $family | grep -vxFf - "$work/declared" | sed "s/^/$family /"
done | sort >"$work/expected"
sort -u "$work/launched" | comm -23 "$work/expected" - >"$work/findings"
[ ! -s "$work/findings" ] || fail "No tiny_tiles_ test launches these kernels"
echo "Oclgrind checked $(wc -l <"$work/declared") kernels, in each family that has them"

# Without the check of uninitialised values, which objects to the padding in some types' carries and
# to folding a vector by halves.
{
    for device in gpu:256 gpu:64 gpu:12 gpu:1 cpu:1; do
        tests_named "fits_a_small_${device%:*}" |
            sed "s/^/--max-wgsize ${device#*:} --local-mem-size 16384 /"
    done
    tests_named short_tiles_in_vectors
} | check || fail "A test failed on a small device or in vectors"
