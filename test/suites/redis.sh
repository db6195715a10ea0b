#!/bin/bash
# Loads a Redis server on loopback, saves in the background meanwhile, and prints what it holds,
# before and after a restart from the saved file.
set -euo pipefail

server=
trap '[ -z "$server" ] || kill "$server"' EXIT

# No client connects until the log shows that the port belongs to this server.
start_server() {
    port=$(/usr/bin/python3 -c \
        'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
    : >server.log
    redis-server --bind 127.0.0.1 --port "$port" --save '' --enable-debug-command local \
        --io-threads 2 --logfile server.log >&2 &
    server=$!
    until grep -q 'Ready to accept connections' server.log; do
        kill -0 "$server"
        sleep 0.1
    done
}

ask() {
    redis-cli -e -h 127.0.0.1 -p "$port" "$@"
}

# Four clients would wake the I/O thread, which spins, and costs more than all the rest.
benchmark() {
    redis-benchmark -h 127.0.0.1 -p "$port" -q -c 3 -P 100 "$@" >&2
}

save() {
    ask bgsave
    until [[ $(ask info persistence) = *rdb_bgsave_in_progress:0* ]]; do
        sleep 0.1
    done
    ask info persistence | grep rdb_last_bgsave_status:ok
}

stop_server() {
    ask shutdown nosave
    wait "$server"
    server=
}

start_server
ask debug populate 100000 fixed 200
benchmark --dbnum 1 -n 100000 -r 50000 -d 300 -t set,get,lpush,lpop,sadd,hset,zadd,mset &
load=$!
save
wait "$load"
ask -n 1 flushdb async
benchmark -n 50000 -t incr
benchmark -n 5000 rpush list "$(seq -s , 1000)"
benchmark -n 20000 append text "grows by realloc"
# These replies outgrow a client's buffer, so the I/O thread frees what the main one allocated.
benchmark -c 20 -P 16 -n 1600 lrange list 0 9
ask get counter:__rand_int__
ask llen list
ask strlen text
save
digest=$(ask debug digest)
stop_server

start_server
[ "$(ask debug digest)" = "$digest" ]
echo "$digest"
stop_server
