#!/bin/sh
# rust.sh BUILD: a Rust program's sites are headed by its own lines, under both manglings.
set -eu

build=$1
source=test/profile/command/names/programs/inventory.rs
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

expect() {
    [ "$2" = "$3" ] || { printf '%s: expected\n%s\nbut got\n%s\n' "$1" "$2" "$3"; exit 1; }
}

leaders() {
    jq -r ". as \$all | .sites[:4][] | \$all.frames[.stack.origin] | $1" "$2"
}

lines=$(grep -n '// holds' $source | cut -d: -f1)
for flags in '-O' '-O -C symbol-mangling-version=v0' '-C symbol-mangling-version=v0'; do
    # shellcheck disable=SC2086
    "${RUSTC:-rustc}" -g $flags $source -o "$work/inventory"
    for symbolizer in llvm-symbolizer none; do
        "$build/profalloc" run --rate 1 --symbolizer $symbolizer -o "$work/$symbolizer.json" \
            "$work/inventory" >/dev/null 2>&1
    done
    expect "$flags, lines" "$lines" "$(leaders .line "$work/llvm-symbolizer.json")"
    expect "$flags, names alone" "$(printf '%s\n' restock fill squares label)" \
        "$(leaders '.function | select(test("inventory::")) | sub(".*::"; "")' "$work/none.json")"
    "$build/profalloc" report "$work/none.json" -o "$work/later.json" 2>/dev/null
    expect "$flags, lines added later" "$lines" "$(leaders .line "$work/later.json")"
done
echo "Rust's sites are headed by the program's lines."
