#!/bin/bash
# Runs stress-ng's malloc stressor, which checks its blocks, on small and on large sizes.
set -euo pipefail

# stress SIZE_LIMIT LIVE_BLOCKS THREADS OPERATIONS
stress() {
    # Without --oomable, stress-ng restarts a worker that crashes and reports success.
    stress-ng --malloc 2 --verify --oomable --verbose --malloc-touch --malloc-bytes "$1" \
        --malloc-max "$2" --malloc-pthreads "$3" --malloc-ops "$4" 2>&1 | tee log >&2
    if grep -E 'child died|killed by|terminated on signal|profalloc:' log; then
        exit 1
    fi
    echo "up to $1, $3 threads: $(grep -ow 'successful run completed' log)"
}

stress 1K 20000 4 400000
stress 64K 2000 2 50000
stress 8M 40 0 1000
