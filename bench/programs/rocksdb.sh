#!/bin/bash
# Runs db_bench, and prints how many keys it found, without the timings around that.
# Usage: rocksdb.sh DB_BENCH_COMMAND...
set -euo pipefail
"$@" | grep -o '[0-9]* of [0-9]* found'
