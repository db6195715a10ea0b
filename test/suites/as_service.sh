#!/bin/bash
# Usage: as_service.sh PROGRAM [ARGUMENT...]
# Runs it as with SystemCallFilter=@system-service and SystemCallFilter=~@privileged @resources.
# $CONFINE is the program that confine.c becomes.
set -euo pipefail

expand() {
    local name
    for name in $(systemd-analyze syscall-filter "$@" | grep -oP '^\s+\K[@\w-]+$'); do
        case $name in
        @*) expand "$name" ;;
        *) echo "$name" ;;
        esac
    done
}

exec "$CONFINE" "$(comm -23 <(expand @system-service | sort -u) \
    <(expand @privileged @resources | sort -u))" "$@"
