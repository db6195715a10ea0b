#!/bin/bash
# For each shape and for that many random heaps, `run --leaks` finds 99% of the bytes that
# LeakSanitizer finds, and no more. That is told to ignore stacks, where a stale pointer would hide
# leaks from it. It still misses a few by chance, so a program that knows its leak prints the bound.
set -euo pipefail

build=$1 seeds=$2
programs=$build/test/profile/command/scan/programs
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
all_ours=0 all_theirs=0 all_most=0

compare() {
    local program=$programs/$1 theirs ours most
    theirs=$(LSAN_OPTIONS=exitcode=0:symbolize=0:use_stacks=0:use_registers=0 \
        "$program.sanitized" "$2" 2>&1 | sed -n 's/^SUMMARY: [^ ]* \([0-9]*\) byte.*/\1/p')
    [ "$2" != exit ] || theirs=0 # Only a stack holds it, which was not to be looked at.
    rm -f "$folder/heap.json"
    most=$("$build/profalloc" run --leaks --rate 1 --symbolizer none -o "$folder/heap.json" -- \
        "$program" "$2" 2>/dev/null)
    ours=$(jq -e .total.unreachable.bytes "$folder/heap.json")
    echo "$*: $ours bytes; LeakSanitizer ${theirs:=0}"
    ((ours * 100 >= theirs * 99 && ours <= ${most:=$theirs}))
    all_ours=$((all_ours + ours)) all_theirs=$((all_theirs + theirs)) all_most=$((all_most + most))
}

# As the list of a loop, a failure of the program would go unnoticed.
shapes=$("$programs/leaks")
[ -n "$shapes" ]
for shape in $shapes; do
    compare leaks "$shape"
done
for ((seed = 1; seed <= seeds; seed++)); do
    compare random_heap "$seed"
done
echo "In all: $all_ours bytes; LeakSanitizer $all_theirs; leaked $all_most"
