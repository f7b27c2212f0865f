#!/usr/bin/env bash
# Runs a short choice of tests on other CPU runtimes, for their sub-groups and their compilers'
# faults, and fails if one cannot run. scripts/test-runtimes.sh runs all those of sub-groups.
set -euo pipefail
cd "$(dirname "$0")/.."

# Every primitive, exchanging through local memory, how the form is chosen, and stalls.
scripts/on-runtime.sh pocl-cpu=7 scripts/run-suite.sh --strict \
    sub_groups::{own_size,only_the_gpu_family,a_program_that_fails,the_size_that_the_compiler} \
    stalls::so_it_is
# A scan by key, a sort of 64 bits and a quantile of groups have each met its repeated loads.
for plan in 243 285 327; do
    scripts/on-runtime.sh pocl-cpu=7 scripts/differential.sh $plan $((plan + 1)) cases=0..4
done
# A scan's look-back has crashed this version's compiler.
scripts/on-runtime.sh pocl-cpu=5 scripts/differential.sh 754 755 cases=0..20

# Only this one has required sizes, shuffles and ballots that we use. It compiles slowly.
scripts/on-runtime.sh intel-opencl-rt scripts/run-suite.sh --strict \
    sub_groups::{size_16::radix_sort,size_32::scans,size_64::radix_sort} \
    sub_groups::{barriers_alone_64,kernels_run_at}
