#!/bin/bash
# Scans Redis, nginx and sqlite3 while they work. Their leaks stay within what is known of them.
set -euo pipefail

build=$1
folder=$(mktemp -d)
started=()
trap 'kill "${started[@]}" 2>/dev/null || true; wait; rm -r "$folder"' EXIT
cd "$folder"
chmod a+rx .
cp "$build/libprofalloc.so" .

start() {
    LD_PRELOAD=$folder/libprofalloc.so PROFALLOC_SAMPLE_RATE=4k "$@" >/dev/null <&0 &
    started+=($!)
}

# scan NAME PID LIMIT
scan() {
    for _ in {1..10}; do
        sleep 0.1
        "$build/profalloc" check "$2" --max-unreachable "$3" >verdict || { cat verdict && false; }
    done
    echo "$1: $(head -n 1 verdict)"
    "$build/profalloc" report "$2" --leaks | sed -n '/can be reached/,+4p'
}

start redis-server --port 0 --unixsocket redis --save '' --io-threads 2
redis=$!
until [ -S redis ]; do sleep 0.1; done
redis-benchmark -s redis -q -l -r 100000 -n 3000 -P 8 -t set,lpush,sadd,hset,zadd,spop >/dev/null 2>&1 &
started+=($!)
scan Redis "$redis" 0
kill "$!"

seq 100000 >numbers.txt
cat >nginx.conf <<END
daemon off;
pid nginx.pid;
events {}
http {
    access_log off;
    $(printf '%s_temp_path temporary; ' client_body proxy fastcgi uwsgi scgi)
    gzip on;
    gzip_types text/plain;
    server { listen unix:$PWD/back; root .; }
    server { listen unix:$PWD/front; location / { proxy_pass http://unix:$PWD/back; } }
}
END
start /usr/sbin/nginx -p "$PWD" -c nginx.conf -e error.log
master=$!
until worker=$(pgrep -P "$master"); do sleep 0.1; done
curl -s --noproxy '*' --unix-socket front --compressed 'http://localhost/numbers.txt?[1-100000]' \
    >/dev/null &
started+=($!)
scan nginx "$worker" 0
kill "$!"

start sqlite3 :memory: <<'END'
CREATE TABLE item (id INTEGER PRIMARY KEY, name TEXT UNIQUE);
REPLACE INTO item SELECT value % 200000, hex(randomblob(40)) FROM generate_series(1, 1000000000);
END
scan sqlite3 "$!" 0
