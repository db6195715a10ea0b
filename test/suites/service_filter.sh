#!/bin/bash
# Usage: service_filter.sh COMMAND
# Under systemd's filter, every trigger writes every format, with the symbolizer's lines.
set -euo pipefail

profalloc=$(realpath "$1")
as_service=$(dirname "$(realpath "$0")")/as_service.sh
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
ulimit -c 0
unset "${!PROFALLOC_@}"

cat >subject.c <<'END'
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* Waits for the named file, if any. Then the process changes its group, and forks. */
int main(int count, char **arguments)
{
    void *volatile held = malloc(50 << 20);
    if (getenv("PROFALLOC_SIGNAL"))
        raise(SIGUSR2);
    while (count > 1 && access(arguments[1], F_OK) != 0)
        usleep(10000);
    int status = setgid(getgid());
    if (fork() != 0)
        wait(&status);
    return status != 0 || !held;
}
END
cc -g subject.c -o subject

if "$as_service" nice -n 1 true; then
    echo "The filter lets setpriority through."
    exit 1
fi 2>/dev/null

endings=(txt html pb.gz folded json)
# check NAME FLAG AWAITED [FLAG...]
check() {
    local name=$1 flag=$2 awaited=$3 outputs
    shift 3
    outputs=$(printf "$name.%s," "${endings[@]}")
    timeout 120 "$as_service" "$profalloc" run "$flag" "${outputs%,}" "$@" -- \
        ./subject ${awaited:+"$awaited"} 2>log || { cat log && false; }
    for ending in "${endings[@]}"; do
        [ -s "$name.$ending" ]
    done
    grep -q 'subject.c:9' "$name.txt"
    echo "$name: every format was written"
}

check exit --output ''
check every_allocation --output '' --rate 1 --symbolizer addr2line
check signal --output signal.json --signal USR2
check interval --output interval.json --interval 50ms
check peak --peak-output peak.json
# Text goes to a pipe and to a terminal in other ways than to a file.
"$as_service" "$profalloc" run -o stderr -- ./subject 2>&1 | grep -c 'subject.c:9'
script -qec "'$as_service' '$profalloc' run -o stderr -- ./subject" /dev/null </dev/null |
    grep -c 'subject.c:9'
