# What the scripts of this folder share. Each takes the build folder, and works in $scratch, which
# is outside the checkout and has a space in its path.
# shellcheck shell=bash disable=SC2034
set -euo pipefail
unset MAKEFLAGS MFLAGS MAKELEVEL CC CXX CFLAGS CXXFLAGS CPPFLAGS LDFLAGS

checkout=$PWD
build=$(realpath "$1")
routes=$checkout/test/include/package/routes
scratch=$(mktemp -d -t 'a newcomer.XXXXXX')
trap 'rm -rf "$scratch"' EXIT

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# expect WHAT TEXT PATTERN
expect() {
    grep -qE -e "$3" <<<"$2" || fail "$1: nothing matches $3 in:"$'\n'"$2"
    echo "ok: $1"
}

# await COMMAND... repeats it until it succeeds.
await() {
    for _ in {1..1200}; do
        "$@" &>/dev/null && return
        sleep 0.1
    done
    fail "gave up waiting for: $*"
}

# Commits the checkout as it is now to a repository of its own, and prints a clone's URL.
publish() {
    local git=(git --git-dir="$scratch/clone" --work-tree="$checkout")
    git init --quiet --bare --initial-branch=main "$scratch/clone"
    "${git[@]}" add .gitignore Makefile alloc profile include test bench docs
    "${git[@]}" -c user.name=test -c user.email= -c commit.gpgSign=false commit --quiet -m test
    echo "file://${scratch// /%20}/clone"
}
