#!/bin/bash
# Starts a Redis server in the working directory, sends it a file of requests, and stops it.
# Usage: redis.sh REQUESTS SERVER_COMMAND...
set -euo pipefail
requests=$1
shift

# The server's standard input is kept for own_clock.so. Its log says when it listens.
exec {clock}<&0
exec {log}< <("$@" --port 0 --unixsocket socket <&"$clock")
server=$!
grep -qi 'ready to accept connections' <&"$log"

redis-cli -s socket --pipe <"$requests"
# How many keys go depends on the allocator's sizes, so the number is no part of the checksum.
if [[ $(redis-cli -s socket info stats) != *evicted_keys:[1-9]* ]]; then
    echo "Redis evicted nothing" >&2
    exit 1
fi
redis-cli -s socket shutdown nosave
wait "$server"
