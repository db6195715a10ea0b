#!/bin/bash
# Usage: real_programs.sh LIBRARY
# Debian links Redis and BIND to jemalloc. Preloaded, Redis publishes our figures, and BIND's
# blocks are in the profile.
set -euo pipefail

library=$1
scratch=$(mktemp -d)
server=
trap '[ -z "$server" ] || kill "$server"; rm -rf "$scratch"' EXIT
cd "$scratch"
unset "${!PROFALLOC_@}"

# holds CONDITION, over the lines "NAME:NUMBER" of the input.
holds() {
    tr -d '\r' | tee figures | awk -F: "{ of[\$1] = \$2 } END { exit !($1) }"
}

# Redis reads the statistics on a timer.
await_figures() {
    for _ in {1..400}; do
        ! redis-cli -s socket info memory 2>/dev/null | holds "$1" || return 0
        sleep 0.1
    done
    echo "Never true: $1" && cat figures redis.log && false
}

LD_PRELOAD=$library redis-server --port 0 --unixsocket socket --save '' \
    --enable-debug-command local >redis.log &
server=$!
await_figures 'of["allocator_allocated"] > 0'
redis-cli -e -s socket debug populate 100000 key 400
await_figures 'of["used_memory"] > 4e7 && of["allocator_allocated"] >= 0.99 * of["used_memory"] &&
    of["allocator_allocated"] <= of["allocator_active"] &&
    of["allocator_active"] <= of["allocator_resident"] &&
    of["allocator_resident"] < 1.25 * of["used_memory"]'
redis-cli -e -s socket flushall sync
redis-cli -e -s socket memory purge
await_figures 'of["allocator_resident"] > 0 && of["allocator_resident"] < 1.5e7'
redis-cli -e -s socket memory malloc-stats | grep '^Allocated: '

{
    echo "@ 60 SOA ns admin 1 60 60 60 60"
    echo "@ 60 NS ns"
    echo "ns 60 A 192.0.2.1"
    seq -f 'host%.0f 60 A 192.0.2.2' 100000
} >zone
# With no checks of integrity it looks no name up.
LD_PRELOAD=$library PROFALLOC_OUTPUT=heap.json named-checkzone -i none example.invalid zone
jq -e '.total.at_peak.bytes > 1e7' heap.json
