#!/bin/sh
# `serve --save` keeps a large process that comes after more small ones than it has places for.
# To be run as the first process of a PID namespace, whose end ends them all.
# shellcheck disable=SC2154 # hosting.sh sets $master
BUILD=$(realpath "$1")
SCRATCH=$BUILD/test/profile/command/host/crowded_host.work
rm -rf "$SCRATCH"
mkdir "$SCRATCH"
# shellcheck disable=SC1091
. test/profile/command/host/hosting.sh
trap - EXIT

mkfifo never_written
# shellcheck disable=SC2016
LD_PRELOAD=$BUILD/libprofalloc.so sh -c 'for i in $(seq 1030); do read -r x <&3 & done' \
    3<>never_written
start_hog 40
start_server --all --save saved
await has_files "$master"
