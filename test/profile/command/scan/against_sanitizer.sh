#!/bin/bash
# For each shape, a scan finds 99% of the bytes that LeakSanitizer finds, and no more. That is told
# to ignore stacks, where a stale pointer would hide leaks from it.
set -euo pipefail

build=$1
program=$build/test/profile/command/scan/programs/leaks
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT

for shape in $("$program"); do
    theirs=$(LSAN_OPTIONS=exitcode=0:symbolize=0:use_stacks=0:use_registers=0 \
        "$program.sanitized" "$shape" 2>&1 | sed -n 's/^SUMMARY: [^ ]* \([0-9]*\) byte.*/\1/p')
    [ "$shape" != exit ] || theirs=0 # Only a stack holds it, which was not to be looked at.
    "$build/profalloc" run --leaks --rate 1 --symbolizer none -o "$folder/heap.json" -- \
        "$program" "$shape" 2>/dev/null
    ours=$(jq .total.unreachable.bytes "$folder/heap.json")
    echo "$shape: $ours bytes; LeakSanitizer ${theirs:=0}"
    ((ours * 100 >= theirs * 99 && ours <= theirs))
done
