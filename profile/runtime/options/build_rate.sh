#!/bin/sh
# Prints the value of `make PROFALLOC_SAMPLE_RATE=512k` in decimal, or nothing if it is no size.
set -eu

text=$(printf %s "$1" | tr '[:upper:]' '[:lower:]' |
    sed -E 's/([0-9])[,_ ]([0-9]{3})/\1\2/g; s/([0-9])[,_ ]([0-9]{3})/\1\2/g')
size='^ *([0-9]+) *(([kmgtpe])i?)?(b|bytes?)? *$'
digits=$(printf %s "$text" | sed -En "s/$size/\1/p")
unit=$(printf %s "$text" | sed -En "s/$size/\3/p")
[ -n "$digits" ] || exit 1

# The shell's own arithmetic is signed, wraps around, and reads 010 as octal.
# shellcheck disable=SC2003,SC2308
{
    power=$(expr index kmgtpe "$unit" || true)
    bytes=$(expr "$digits" \* $((1 << 10 * power)) || true)
    expr "$bytes" \<= 18446744073709551615 >/dev/null
}
echo "$bytes"
