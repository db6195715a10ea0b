#!/bin/sh
# Reads and scans programs/known_heap ($3) on the library $2, and then its core, with the command $1.
set -eu
command=$1 library=$2 program=$3
folder=$(mktemp -d)
cd "$folder"
process=
trap '[ -z "$process" ] || kill "$process"; rm -r "$folder"' EXIT

# $1 is an expression in jq.
expect() {
    # shellcheck disable=SC2016 # The variables are jq's.
    jq --exit-status '. as $all | def sites($name): [.sites[] |
        select($all.frames[.stack.frames[0]].function == $name)]; '"$1" heap.json >/dev/null ||
        { echo "At rate $rate, $source lacks $1" >&2 && exit 1; }
}

for rate in 1 4096; do
    rm -f ready
    PROFALLOC_SAMPLE_RATE=$rate PROFALLOC_SEED=1 LD_PRELOAD=$library "$program" &
    process=$!
    until [ -e ready ]; do kill -0 "$process" && sleep 0.05; done
    gcore -o core "$process" >gcore.log 2>&1
    for source in "$process" "core.$process"; do
        "$command" report "$source" --leaks -o heap.json 2>errors || { cat errors >&2 && exit 1; }
        if grep damaged errors >&2; then exit 1; fi
        # The thread's own table of glibc's is the one other live chunk.
        expect '.scan.live.chunks == 3103'
        expect '.scan.unreachable == { bytes: 102400, chunks: 100 }'
        expect '.holders[0].name == "blobs" and .holders[0].chunks == 2'
        expect '[sites("keep_blobs")[].live.bytes] == [40000000, 300000]'
        expect '.mapping_sites | any(.mapped == 1048576)'
        expect '.types | any(.size_class == 41943040) and any(.size_class == 112)'
        [ $rate = 1 ] || continue
        expect '.is_exact and (.threads | length) == 2'
        expect 'sites("keep_rows")[0] | .live.bytes == 300000 and .allocated.count == 4000'
        expect 'sites("leak_lines")[0].unreachable.bytes == 90000'
        expect 'sites("use_scratch")[0] | .live.count == 0 and .at_peak.bytes == 739760'
    done
    kill "$process"
    wait "$process" 2>/dev/null || true
    process=
done
