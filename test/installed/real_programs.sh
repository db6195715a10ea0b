#!/bin/bash
# Profiles python3, g++ and redis-server with the command in the prefix $1, then opens each page in
# Chromium and each pprof file in `go tool pprof`, and checks them against what is known.
set -euo pipefail

PATH=$1/bin:$PATH
readonly MIB=$((1 << 20)) WATCHDOG_TENTHS=600
folder=$(mktemp -d)
server=
trap '[ -z "$server" ] || kill "$server"; rm -rf "$folder"' EXIT
cd "$folder"

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# await COMMAND... repeats it until it succeeds.
await() {
    for _ in $(seq $WATCHDOG_TENTHS); do
        "$@" &>/dev/null && return
        sleep 0.1
    done
    fail "gave up waiting for: $*"
}

# pprof_bytes FILE SAMPLE_TYPE FUNCTION prints the bytes under stacks with a matching function.
pprof_bytes() {
    go tool pprof -top -unit=B -nodefraction=0 -sample_index="$2" -focus="$3" "$1" |
        sed -n 's/^Showing nodes accounting for \([0-9]*\).*/\1/p'
}

# expect_between WHAT VALUE LEAST MOST
expect_between() {
    if ! [ "$2" -ge "$3" ] || ! [ "$2" -le "$4" ]; then
        fail "$1 is $2, not from $3 to $4"
    fi
    echo "ok: $1 is $2"
}

# expect_page FILE TEXT looks for the text in what the page's scripts display, not in their data.
expect_page() {
    chromium --headless --no-sandbox --user-data-dir="$folder/chromium" \
        --host-resolver-rules='MAP * ~NOTFOUND' --disable-background-networking \
        --dump-dom "file://$folder/$1" 2>/dev/null |
        perl -0pe 's/<script.*?<\/script>//gs' >shown.txt
    grep -qF "$2" shown.txt || fail "$1 does not show $2"
    echo "ok: $1 shows $2"
}

# pprof_of_process LOG NAME prints the pprof file that the command's log gives for a process.
pprof_of_process() {
    sed -n "s/^profalloc: wrote \(.*\.pb\.gz\) ($2, .*/\1/p" "$1"
}

check_manuals() {
    man 1 profalloc | grep -F -e --peak-output >/dev/null || fail "no man page for the command"
    man 3 profalloc_dump | grep -F PROFALLOC_OUTPUT >/dev/null || fail "no man page for the API"
}

# It leaks 64 MiB, and for a moment holds 128 MiB more.
check_python() {
    profalloc run -o python.html -o python.pb.gz -- python3 -c \
        'import ctypes; ctypes.pythonapi.PyMem_RawMalloc(64 << 20); bytearray(128 << 20)'
    expect_between "python3's leak" "$(pprof_bytes python.pb.gz inuse_space ffi_call)" \
        $((64 * MIB)) $((65 * MIB))
    expect_between "python3's bytearray" "$(pprof_bytes python.pb.gz peak_space PyByteArray)" \
        $((128 * MIB)) $((129 * MIB))
    expect_page python.html PyByteArray_Resize
}

check_compiler() {
    printf '#include <map>\n#include <string>\nstd::map<std::string, int> m{{"a", 1}};\n' >unit.cc
    profalloc run -o g++.html -o g++.pb.gz -- g++ -O2 -c unit.cc -o profiled.o 2>&1 | tee g++.log
    g++ -O2 -c unit.cc -o plain.o
    cmp plain.o profiled.o
    [ "$(pprof_of_process g++.log g++)" = g++.pb.gz ] || fail "the driver lacks the plain name"
    [ -s "$(pprof_of_process g++.log as)" ] || fail "the assembler has no profile"
    local compiler
    compiler=$(pprof_of_process g++.log cc1plus)
    expect_between "what cc1plus allocated in its parser" \
        "$(pprof_bytes "$compiler" alloc_space c_parse_file)" $MIB $((1024 * MIB))
    # Its table is among the first allocations, which are all recorded, and comes through xcalloc.
    expect_page "${compiler%.pb.gz}.html" ht_create
}

# The keys are all there before the load starts, so Redis's own count holds for the report too.
check_redis() {
    local port load used
    port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
    profalloc run -o redis.%n.html -o redis.%n.pb.gz --signal USR2 --rate 64k -- \
        redis-server --bind 127.0.0.1 --port "$port" --save '' --enable-debug-command local \
        >redis.log &
    server=$!
    await grep -q 'Ready to accept' redis.log
    redis-cli -h 127.0.0.1 -p "$port" debug populate 100000 key 1000 >/dev/null
    redis-benchmark -h 127.0.0.1 -p "$port" -l -q -c 10 -t set,get -r 1000 &>/dev/null &
    load=$!
    await bash -c "redis-cli -h 127.0.0.1 -p $port info commandstats | grep cmdstat_set"
    kill -USR2 "$server"
    await test -e redis.1.pb.gz
    used=$(redis-cli -h 127.0.0.1 -p "$port" info memory | sed -n 's/^used_memory:\([0-9]*\).*/\1/p')
    kill "$load" || fail "the load ended early"
    kill "$server"
    wait "$server"
    server=
    # Redis counts usable sizes, a few percent more. Sampling's standard error here is 2.4%.
    expect_between "Redis's live heap, of the $used that it counts," \
        "$(pprof_bytes redis.1.pb.gz inuse_space .)" $((used * 80 / 100)) $((used * 112 / 100))
    expect_page redis.1.html debugCommand
}

check_manuals
check_python
check_compiler
check_redis
