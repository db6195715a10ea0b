#!/bin/bash
# Usage: compare.sh LIBRARY SUITE
# Runs the suite on the library by default, with guards and at rate 1, then on glibc, and fails
# unless all succeed and print the same. A suite is a script here that runs in an empty folder.
set -euo pipefail

suites=$(dirname "$(realpath "$0")")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# Servers run as another user, who may not be able to reach the original.
chmod 755 "$scratch"
library=$scratch/libprofalloc.so
install -m 644 "$1" "$library"
suite=$2
unset "${!PROFALLOC_@}" LD_PRELOAD EARLIER_RESULTS
export LC_ALL=C.UTF-8 SOURCE_TREE=$suites/../..

# The loader only warns of a library that it cannot preload, and glibc would then equal itself.
LD_PRELOAD=$library grep -qF "$library" /proc/self/maps

fail() {
    tail -n 100 "$scratch/$1.log"
    echo "$suite, $1: FAILED"
    exit 1
}

# run MODE [NAME=VALUE...]
run() {
    local mode=$1 start=$SECONDS
    shift
    mkdir "$scratch/work"
    if ! timeout 1200 env -C "$scratch/work" "$@" "$suites/$suite.sh" \
        </dev/null >"$scratch/$mode" 2>"$scratch/$mode.log" ||
        grep -a -A 40 'profalloc: ' "$scratch/$mode.log"; then
        fail "$mode"
    fi
    rm -rf "$scratch/work"
    echo "$suite, $mode: $(wc -l <"$scratch/$mode") results in $((SECONDS - start)) s"
}

run default LD_PRELOAD="$library"
# Servers and tests keep their children's errors to themselves, but they do notice an abort.
# stress-ng 0.15 has a real overflow: it stores a pointer in an empty block from calloc.
[ "$suite" = stress_ng ] || run guards LD_PRELOAD="$library" PROFALLOC_GUARD=on,abort
run "rate 1" LD_PRELOAD="$library" PROFALLOC_SAMPLE_RATE=1
# A suite of separate cases need not repeat on glibc those that have passed on the library.
run glibc EARLIER_RESULTS="$scratch/rate 1"

for mode in default guards "rate 1"; do
    [ ! -e "$scratch/$mode" ] || diff -U0 "$scratch/glibc" "$scratch/$mode" | head -n 100 ||
        fail "$mode"
done
