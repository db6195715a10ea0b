#!/bin/sh
# Builds each small program with AddressSanitizer, and fails unless the guards name the same error
# in the plain build, or docs/guards.md explains why they cannot.  Usage: $0 BUILD_DIRECTORY
set -eu
build=$1
folder=test/profile/runtime/guard/kinds/programs
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

# AddressSanitizer calls both directions an overflow.
kind() {
    sed -n 's/^SUMMARY: [A-Za-z]*: \([a-z-]*\).*/\1/p' | sed 's/underflow/overflow/'
}

for source in "$folder"/*.c "$folder"/*.cc; do
    name=$(basename "${source%.*}")
    case $source in *.cc) compiler=c++ ;; *) compiler=cc ;; esac
    $compiler -w -O1 -fsanitize=address "$source" -o "$scratch/$name"
    theirs=$(ASAN_OPTIONS=symbolize=0:detect_leaks=0 "$scratch/$name" 2>&1 | kind)
    case $name in read_before_the_start) setting=all,underflow ;; *) setting=all ;; esac
    ours=$(PROFALLOC_GUARD=$setting LD_PRELOAD=$build/libprofalloc.so "$build/$folder/$name" 2>&1 | kind)
    case $name in read_in_the_padding | mismatched_delete) expected= ;; *) expected=$theirs ;; esac
    printf '%-28s %-24s %s\n' "$name" "$theirs" "${ours:--}"
    if [ -z "$theirs" ] || [ "$ours" != "$expected" ]; then
        echo "$name: the guards and AddressSanitizer disagree" >&2
        exit 1
    fi
done
