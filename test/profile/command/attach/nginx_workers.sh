#!/bin/sh
# Reads each worker of an nginx that has only the library preloaded. The workers are forked, change
# their user and rewrite their command line. $1 is the build folder.
set -eu
build=$1
folder=$(mktemp -d)
cat >"$folder/nginx.conf" <<END
daemon off;
worker_processes 2;
pid nginx.pid;
events { worker_connections 8192; }
END
LD_PRELOAD=$build/libprofalloc.so PATH=$PATH:/usr/sbin nginx -p "$folder" -c nginx.conf -e stderr &
master=$!
trap 'kill $master; wait; rm -r "$folder"' EXIT

workers() {
    grep -ls "^PPid:.$master\$" /proc/[0-9]*/status | cut -d/ -f3
}

# Only a worker allocates its connections, and it has its title by then.
is_read() {
    "$build/profalloc" report "$1" | grep -q 'heap of nginx: worker process' || return
    "$build/profalloc" check "$1" --in ngx_alloc --max-live 512k >/dev/null
    [ $? = 1 ]
}

for _ in $(seq 50); do
    sleep 0.2
    count=0
    for worker in $(workers); do
        if is_read "$worker"; then count=$((count + 1)); fi
    done
    [ $count != 2 ] || exit 0
done
echo "nginx's workers could not be read" >&2
for worker in $(workers); do "$build/profalloc" report "$worker"; done
exit 1
