# shellcheck shell=sh
# Adds to serving.sh what a test of a whole host needs. To be sourced from the repository's root,
# with SCRATCH set. It moves to an empty folder.
. test/profile/command/serve/serving.sh

hog=$BUILD/test/profile/command/host/programs/hog
PATH=$BUILD:$PATH
cd "$(mktemp -d "$SCRATCH/XXXXXX")"
: >master.log

# start_hog ARGUMENT... starts one with nothing set, and makes it $master.
start_hog() {
    lines=$(wc -l <master.log)
    LD_PRELOAD=$BUILD/libprofalloc.so "$hog" "$@" >>master.log &
    master=$!
    started="$started $master"
    await has_lines $((lines + 1))
}

# holds FILE SIZE: whether a profile has more than that live.
holds() {
    profalloc check "$1" --max-live "$2" 2>/dev/null | grep -q '^Over budget'
}

# latest_holds SIZE: the same for the one process that runs.
latest_holds() {
    holds saved/*Z.latest.json "$1"
}

# has_files PID: whether that hog has both of its files.
has_files() {
    holds saved/hog."$1".*Z.latest.json 0 && holds saved/hog."$1".*Z.peak.json 0
}

# start_contained ARGUMENT... starts a hog as a container would: in $CGROUP if there is one, in
# namespaces of its own, from a file system that goes with it, and as another user if one can be.
start_contained() {
    user=
    grep -q ' 1$' /proc/self/uid_map ||
        user="setpriv --reuid 65534 --regid 65534 --clear-groups"
    # shellcheck disable=SC2016
    inside='mount -t tmpfs none /mnt && cp "$0" "$BUILD/libprofalloc.so" /mnt &&
        exec $user env LD_PRELOAD=/mnt/libprofalloc.so /mnt/hog "$@"'
    (
        [ -z "${CGROUP-}" ] || echo 0 >"$CGROUP/cgroup.procs"
        user=$user exec unshare --pid --fork --mount-proc --cgroup --net sh -c "$inside" "$hog" "$@"
    ) >>master.log 2>container.log &
    container=$!
    await has_lines 1
    master=$(grep -l "^PPid:.$container\$" /proc/[0-9]*/status | cut -d/ -f3)
}
