#!/bin/bash
# debuginfod.sh BUILD: a stripped program's profile gets its names from a server on loopback.
set -eu

build=$(realpath "$1")
store=$build/test/profile/command/names/programs/store
work=$(mktemp -d)
server=
trap '[ -z "$server" ] || kill "$server"; rm -r "$work"' EXIT
cd "$work"

# The protocol is a GET of one path. elfutils' own server cannot be kept to loopback.
id=$(readelf -n "$store" | sed -n 's/.*Build ID: //p')
mkdir -p "served/buildid/$id"
mkfifo greeting
python3 -u -m http.server --bind 127.0.0.1 --directory served 0 >greeting 2>requests &
server=$!
exec 3<greeting
read -r _ _ _ _ _ port _ <&3
export no_proxy=127.0.0.1

cp "$store.stripped" store
PROFALLOC_SAMPLE_RATE=1 ./store heap.json heap.pb.gz

# expect FIRST_ROW URLS
expect() {
    DEBUGINFOD_CACHE_PATH=$(mktemp -d -p "$work") DEBUGINFOD_URLS=$2 \
        "$build/profalloc" report heap.json >report.txt
    grep -m1 -A1 'Allocated at' report.txt | grep -qF "$1" ||
        { echo "The first row is not $1:"; cat report.txt; exit 1; }
}

expect '(store+0x' "http://127.0.0.1:$port"
cp "${store}_fixed.debug" "served/buildid/$id/debuginfo"
expect '(store+0x' "http://127.0.0.1:$port"
cp "$store.debug" "served/buildid/$id/debuginfo"
expect '(store+0x' ''
expect 'add_block store.c:19' "http://127.0.0.1:$port"
# Nothing is asked about libc or the allocator.
[ "$(grep -c GET requests)" = 3 ] || { cat requests; exit 1; }
echo "Debug files are fetched by build id."
