# shellcheck shell=sh
# Starts and drives a service and its `profalloc serve`, in the working folder. To be sourced, with
# BUILD set. What it starts ends with the shell.
set -eu

started=
stop_started() {
    # shellcheck disable=SC2086
    kill $started 2>/dev/null || true
    started=
    wait
}
trap stop_started EXIT

await() {
    limit=$(($(date +%s) + 40))
    until "$@"; do
        [ "$(date +%s)" -lt $limit ] || { echo "gave up on: $*" >&2; tail ./*.log >&2; exit 1; }
        sleep 0.01
    done
}

has_lines() {
    [ "$(wc -l <master.log)" -ge "$1" ]
}

# start_master RATE PROGRAM [MIB] sets $master.
start_master() {
    rate=$1
    shift
    : >master.log
    PROFALLOC_SAMPLE_RATE=$rate LD_PRELOAD=$BUILD/libprofalloc.so "$@" >>master.log &
    master=$!
    started="$started $master"
    await has_lines 1
}

# Sends the master a signal, and waits until it has obeyed.
order() {
    lines=$(wc -l <master.log)
    kill -s "$1" "$master"
    await has_lines $((lines + 1))
}

# start_server ARGUMENT... sets $server and $url.
start_server() {
    : >serve.log
    "$BUILD/profalloc" serve "$@" --listen 0 2>>serve.log &
    server=$!
    started="$started $server"
    await grep -q 'serving at' serve.log
    url=$(sed -n 's|.*serving at \(.*\)/$|\1|p' serve.log)
}

fetch() {
    curl --silent --show-error --noproxy '*' "$@"
}

# metric NAME [QUERY] prints the values of the series that start with NAME.
metric() {
    fetch "$url/metrics${2-}" | awk -v name="profalloc_$1" 'index($0, name) == 1 { print $NF }'
}
