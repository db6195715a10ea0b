#!/bin/bash
# Scans Redis, nginx and sqlite3 while they work. None of them leaks.
set -euo pipefail
export PROFALLOC_SYMBOLIZER=none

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

# scan NAME PID
scan() {
    for _ in {1..10}; do
        sleep 0.1
        "$build/profalloc" check "$2" --max-unreachable 0 >verdict || { cat verdict && false; }
    done
    echo "$1: $(head -n 1 verdict)"
    "$build/profalloc" report "$2" --leaks | sed -n '/can be reached/,+4p'
}

start redis-server --port 0 --unixsocket redis --save '' --io-threads 2
redis=$!
until [ -S redis ]; do sleep 0.1; done
redis-benchmark -s redis -q -l -r 100000 -n 3000 -P 8 -t set,lpush,sadd,hset,zadd,spop >/dev/null 2>&1 &
started+=($!)
scan Redis "$redis"
kill "$!"

seq 100000 >numbers.txt
printf '%s_temp_path temporary;\n' client_body proxy fastcgi uwsgi scgi >paths.conf
cat >nginx.conf <<END
daemon off; pid nginx.pid; events {}
http {
    include paths.conf; access_log off; gzip on; gzip_types *;
    server {
        listen unix:$PWD/front;
        location /direct/ { alias ./; }
        location / { proxy_pass http://unix:$PWD/front:/direct/; }
    }
}
END
start /usr/sbin/nginx -p "$PWD" -c nginx.conf -e error.log
master=$!
until worker=$(pgrep -P "$master"); do sleep 0.1; done
curl -sS --fail --noproxy '*' --unix-socket front http://localhost/numbers.txt | cmp - numbers.txt
curl -s --noproxy '*' --unix-socket front --compressed 'http://localhost/numbers.txt?[1-100000]' \
    >/dev/null &
started+=($!)
scan nginx "$worker"
kill "$!"

start sqlite3 :memory: <<'END'
CREATE TABLE item (id INTEGER PRIMARY KEY, name TEXT UNIQUE);
REPLACE INTO item SELECT value % 200000, hex(randomblob(40)) FROM generate_series(1, 1000000000);
END
scan sqlite3 "$!"
