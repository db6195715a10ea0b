#!/bin/bash
# Usage: compare.sh LIBRARY SUITE...
# Runs each suite on glibc, then on the library with default sampling and at rate 1, and fails
# unless all three succeed and print the same. A suite is a script here that runs in an empty folder.
set -euo pipefail

suites=$(dirname "$(realpath "$0")")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# Servers run as another user, who may not be able to reach the original.
chmod 755 "$scratch"
library=$scratch/libprofalloc.so
install -m 644 "$1" "$library"
shift
unset "${!PROFALLOC_@}" LD_PRELOAD
export LC_ALL=C.UTF-8 SOURCE_TREE=$suites/../..

# The loader only warns of a library that it cannot preload, and glibc would then equal itself.
LD_PRELOAD=$library grep -qF "$library" /proc/self/maps

# run SUITE MODE [NAME=VALUE...]
run() {
    local suite=$1 mode=$2 start=$SECONDS
    shift 2
    mkdir "$scratch/work"
    if ! timeout 1200 env -C "$scratch/work" "$@" "$suites/$suite.sh" \
        </dev/null >"$scratch/$mode" 2>"$scratch/log" ||
        ! diff -U0 "$scratch/glibc" "$scratch/$mode" | head -n 100; then
        tail -n 100 "$scratch/log"
        echo "$suite, $mode: FAILED"
        exit 1
    fi
    rm -rf "$scratch/work"
    echo "$suite, $mode: $(wc -l <"$scratch/$mode") results in $((SECONDS - start)) s"
}

for suite; do
    run "$suite" glibc
    run "$suite" default LD_PRELOAD="$library"
    run "$suite" "rate 1" LD_PRELOAD="$library" PROFALLOC_SAMPLE_RATE=1
done
echo "Every result equals glibc's."
