#!/bin/bash
# Makes a history, repacks it on threads, clones it and prints what the clone holds.
set -euo pipefail

export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
for role in AUTHOR COMMITTER; do
    export "GIT_${role}_NAME=test" "GIT_${role}_EMAIL=test@example.invalid" \
        "GIT_${role}_DATE=2000-01-01T00:00:00Z"
done

git init -q -b main original
for commit in {1..30}; do
    seq 100000 | sed "0~$((commit * 97))s/\$/ changed/" | split -l 5000 - original/part
    git -C original add .
    git -C original commit -qm "Change $commit"
done
git -C original -c pack.threads=4 gc -q --aggressive
git clone -q --no-local original clone
cd clone
git fsck --strict
git log --format='%H %T'
git log -p | sha256sum
git blame partaa | sha256sum
git grep --threads 4 -c changed
