#!/bin/sh
# among_runtimes.sh BUILD: under guards, five runtimes still get the faults that are theirs, after a
# use after free in a library of theirs has been reported.
set -eu
library=$1/libprofalloc.so
sources=test/profile/runtime/guard/runtimes
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# expect REPORTS TEXT COMMAND...
expect() {
    reports=$1 text=$2
    shift 2
    env PROFALLOC_GUARD=all LD_PRELOAD="$library" LD_LIBRARY_PATH="$work" "$@" >"$work/output" 2>&1 || :
    if [ "$(grep -c 'ERROR: profalloc' "$work/output")" != "$reports" ] ||
        ! grep -q '#0 .* in read_after_free\|#0 .*Host_mistake\|#0 .*napi_register' "$work/output" ||
        ! grep -q "$text" "$work/output"; then
        cat "$work/output"
        echo "$1: expected $reports report(s), and: $text" >&2
        exit 1
    fi
    echo "$1: $text"
}

cc -O1 -shared -fPIC -I. $sources/native_mistake.c -o "$work/libmistake.so"
cp "$work/libmistake.so" "$work/mistake.node"

javac -d "$work" $sources/Host.java
expect 1 'read 105, caught 2' java -cp "$work" Host "$work/libmistake.so"

expect 1 'memory access out of bounds' node $sources/host.js "$work/mistake.node"

go build -o "$work/go_host" $sources/host.go
expect 2 'read 105 and 7, .*nil pointer' "$work/go_host"

rustc -L "$work" -l mistake $sources/host.rs -o "$work/rust_host"
expect 1 'has overflowed its stack' "$work/rust_host"

expect 1 'Fatal Python error: Segmentation fault' /usr/bin/python3 -X faulthandler -c \
    'import ctypes; ctypes.CDLL("libmistake.so").read_after_free(); ctypes.string_at(0)'
