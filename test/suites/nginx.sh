#!/bin/bash
# Serves, proxies and compresses on unix sockets, across a reload, under systemd's filter. On the
# library, the server must also leave a report at exit.
set -euo pipefail

server=
trap '[ -z "$server" ] || kill "$server"' EXIT

# Started by root, it would change its user, which the filter forbids.
as_user=()
if [ "$(id -u)" = 0 ]; then
    as_user=(setpriv --reuid nobody --regid nogroup --clear-groups)
    chown nobody .
fi
cp "$CONFINE" "$(dirname "$0")/as_service.sh" .
seq 100000 >numbers.txt
cat >nginx.conf <<END
daemon off;
worker_processes 2;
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

PROFALLOC_OUTPUT=heap.%p.txt CONFINE=./confine "${as_user[@]}" ./as_service.sh \
    /usr/sbin/nginx -p "$PWD" -c nginx.conf -e error.log >&2 &
server=$!
until [ -s nginx.pid ]; do
    kill -0 "$server"
    sleep 0.1
done

fetch() {
    curl -sS --fail --noproxy '*' --unix-socket front --compressed \
        'http://localhost/numbers.txt?[1-30]' | md5sum
}

fetch
kill -HUP "$server"
sleep 0.5
fetch
kill -QUIT "$server"
wait "$server"
[ -z "${LD_PRELOAD-}" ] || grep -q 'ngx_' "heap.$server.txt"
server=
# A worker that dies is replaced, and only the log tells.
if grep 'exited on signal' error.log >&2; then
    exit 1
fi
