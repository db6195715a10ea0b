#!/bin/sh
# Runs Prometheus, promtool and pprof against `profalloc serve`, on loopback, with the configuration
# and the alert of docs/production.md. Then checks that an hour's scrapes leave its memory flat.
# shellcheck disable=SC2154 # serving.sh sets $master, $server and $url
BUILD=$(realpath "$1")
docs=$PWD/docs/production.md
# shellcheck disable=SC1091
. test/profile/command/serve/serving.sh
program=$BUILD/test/profile/command/serve/programs/master
rm -rf "$program.work"
mkdir "$program.work"
cd "$program.work" || exit
export PPROF_TMPDIR="$PWD" NO_PROXY=127.0.0.1 DEBUGINFOD_URLS=

expect() {
    printf '%s\n' "$2" | grep -Eq -e "$1" || { printf 'No "%s" in:\n%s\n' "$1" "$2" >&2; exit 1; }
}

# The indented block of the docs that starts with this line.
example() {
    sed -n "/^    $1\$/,/^\$/s/^    //p" "$docs"
}

query() {
    fetch --get --data-urlencode "query=$1" "http://$prometheus/api/v1/query" |
        jq -r '.data.result[0].value[1]'
}

answers() {
    [ "$(query "$1" 2>/dev/null)" = "$2" ]
}

# On a busy machine, a period can pass before the master is next told to leak.
has_grown() {
    go tool pprof -top -seconds 2 "$url/debug/pprof/heap" >growth.log 2>&1
    grep -q leak_reply growth.log
}

check_prometheus() {
    start_master 1 "$program"
    order USR1
    start_server "$master"
    fetch "$url/metrics" | promtool check metrics
    example '# prometheus.yml' | sed "s|127.0.0.1:6060|${url#http://}|; s/15s/1s/" >prometheus.yml
    example '# heap-alerts.yml' >heap-alerts.yml
    expect "targets: \[\"${url#http://}\"\]" "$(cat prometheus.yml)"
    # Debian's build would otherwise load the system's configuration, and scrape its targets.
    prometheus --config.file="$PWD/prometheus.yml" --web.listen-address=127.0.0.1:0 \
        --storage.tsdb.path=data 2>prometheus.log &
    started="$started $!"
    await grep -q 'Listening on' prometheus.log
    prometheus=$(sed -n 's/.*"Listening on" address=//p' prometheus.log)

    expect '3000000B .* load_table' "$(go tool pprof -top -unit=B "$url/debug/pprof/heap?pid=$master" 2>&1)"
    expect 'Type: alloc_space' "$(go tool pprof -top "$url/debug/pprof/allocs" 2>&1)"
    await answers profalloc_live_bytes 3500000
    answers 'count(up)' 1
    await answers 'profalloc_site_live_bytes{function="open_session"}' 500000
    (while sleep 0.2; do kill -s HUP "$master"; done) &
    started="$started $!"
    await has_grown
    expect '100% .* leak_reply' "$(cat growth.log)"
}

# 2 GB that leak 100 MB an hour fire it. A cache that fills and then stays does not.
check_alert() {
    cat >alert_test.yml <<'END'
rule_files: [heap-alerts.yml]
evaluation_interval: 5m
tests:
  - interval: 5m
    input_series:
      - { series: 'profalloc_live_bytes{job="leak"}', values: 2000000000+8400000x144 }
      - { series: 'profalloc_live_bytes{job="cache"}', values: 0+200000000x12 2400000000+0x132 }
    alert_rule_test:
      - { alertname: HeapGrowsSteadily, eval_time: 5h, exp_alerts: [] }
      - alertname: HeapGrowsSteadily
        eval_time: 8h
        exp_alerts: [exp_labels: { job: leak }]
END
    promtool test rules alert_test.yml >promtool.log 2>&1 || { cat promtool.log >&2; exit 1; }
}

# Without the binary pprof asks the server, whose offsets lead to the right function.
check_stripped_program() {
    strip -o stripped "$program"
    start_master 1 ./stripped
    start_server "$master"
    rm stripped
    offset=$(go tool pprof -top "$url/debug/pprof/heap" 2>&1 | sed -n 's/.* stripped+//p' | head -n 1)
    expect '^load_table$' "$(addr2line -f -e "$program" "$offset")"
}

# Every 15 s a scrape of the metrics and one of the profile; every 5 minutes a new worker and a page.
# Prints the server's own memory after each 5 minutes.
scrape_for_minutes() {
    for _ in $(seq $(($1 / 5))); do
        order USR2
        order USR1
        fetch --fail "$url/metrics?round=[1-20]" "$url/debug/pprof/allocs?round=[1-20]" "$url/" \
            "$url/metrics?pid=$(tail -n 1 master.log)" >/dev/null
        awk '/^RssAnon/ { print $2 }' "/proc/$server/status"
    done
}

check_memory() {
    # Whether glibc has trimmed its heap at a reading is chance, and moves it by a MiB.
    export PROFALLOC_SEED=1 MALLOC_TRIM_THRESHOLD_=1000000000
    start_master 4k "$program" 2
    start_server "$master"
    scrape_for_minutes 100 >memory.log
    # It takes up to 15 minutes to reach its level. One reading can catch it before it has freed an
    # answer, but a leak lifts every later reading above every earlier one.
    before=$(head -n 6 memory.log | sort -n | tail -n 1)
    after=$(tail -n 3 memory.log | sort -n | head -n 1)
    echo "serve holds $before KiB before an hour's scrapes, and $after KiB after"
    [ "$after" -le $((before + 256)) ]
}

for check in check_prometheus check_alert check_stripped_program check_memory; do
    $check
    stop_started
done
