#!/bin/sh
# Usage: build_in.sh FOLDER CC CFLAGS MAKE [ARGUMENT]...
# Runs the Makefile for another build system, and leaves what it builds in FOLDER/build.
#
# make cannot name a file whose path has a space, and the sources may be read-only. So it runs in
# FOLDER, beside links to the sources, where every path is short and relative.
set -eu

root=$(CDPATH='' cd -- "$(dirname -- "$0")/../.." && pwd)
folder=$1 compiler=$2 flags=$3 make=$4
shift 4

mkdir -p -- "$folder"
cd -- "$folder"
ln -sfn -t . "$root/Makefile" "$root/alloc" "$root/profile" "$root/include"

# The allocator is optimized in a debug build too. The other project's flags may name the processor
# or a sysroot, but its dialect, its warnings and link-time optimization are not for this code.
# The empty settings keep the environment out: `PROFALLOC_SAMPLE_RATE=1 cargo run` means this run.
exec "$make" --silent --no-print-directory BUILD=build CC="$compiler" \
    CFLAGS="-O2 -g $flags -std=gnu11 -fPIC -fno-lto -w" \
    CPPFLAGS= LDFLAGS= WERROR= PROFALLOC_SAMPLE_RATE= "$@"
