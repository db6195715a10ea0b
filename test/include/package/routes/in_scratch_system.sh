#!/bin/bash
# Usage: in_scratch_system.sh FOLDER COMMAND [ARGUMENT]...
# Runs the command as root in a copy of FOLDER, on a copy of this machine that ends with it. The copy
# has a systemd that starts nothing, its own processes and devices, only loopback, and an overlay
# that keeps in memory whatever is written.
set -euo pipefail

# The first process of the new namespaces.
boot() {
    mount -t tmpfs none /run
    mkdir /run/{upper,work,root}
    mount -t overlay -o lowerdir=/,upperdir=/run/upper,workdir=/run/work none /run/root
    cp -r "$1" /run/root/scratch
    cd /run/root
    mount -t tmpfs -o mode=755 none dev
    cp -a /dev/{null,zero,full,random,urandom,tty,ptmx,fd,stdin,stdout,stderr} dev
    mount -t tmpfs -o mode=755 none run
    mount -t tmpfs none tmp
    mount -t proc none proc
    mount --bind -o ro proc/sys proc/sys
    mount -t sysfs -o ro none sys
    mount -t cgroup2 none sys/fs/cgroup
    pivot_root . .
    umount --lazy .
    cd /

    # A container's image may forbid packages to start services, or leave out their documents.
    rm -f /usr/sbin/policy-rc.d /etc/dpkg/dpkg.cfg.d/*
    rm -rf /etc/systemd/system/* /lib/systemd/system/*.wants /lib/systemd/system-generators
    for target in sysinit basic default; do
        printf '[Unit]\nDefaultDependencies=no\nAllowIsolate=yes\n' >/etc/systemd/system/$target.target
    done
    exec setpriv --bounding-set=-sys_boot,-sys_time,-sys_module,-sys_rawio \
        env -i container=test /lib/systemd/systemd --log-target=null
}

shut_down() {
    disown -a
    kill -KILL "$parent" || true
    until grep -qx 'populated 0' "$cgroup/cgroup.events"; do sleep 0.1; done
    find "$cgroup" -depth -type d -delete
}

supervise() {
    # systemd gets a new cgroup below the caller's, and sees it as the root.
    mount -t cgroup2 none /sys/fs/cgroup
    cgroup=$(mktemp -d /sys/fs/cgroup/profalloc-test.XXXXXX)
    (
        echo $BASHPID >"$cgroup/cgroup.procs"
        exec unshare --mount --cgroup --net --ipc --uts --pid --kill-child \
            bash -euc "$(declare -f boot); boot \"\$1\"" boot "$1"
    ) &
    parent=$! first=
    trap shut_down EXIT
    until [ "$(cat "/proc/$first/comm" 2>/dev/null)" = systemd ]; do
        sleep 0.1
        first=$(xargs </proc/$parent/task/$parent/children)
    done
    # shellcheck disable=SC2016
    nsenter --target "$first" --all env -i PATH=/usr/sbin:/usr/bin HOME=/root LANG=C.UTF-8 timeout 600 \
        sh -c 'until systemctl is-system-running --quiet 2>/dev/null; do sleep 0.1; done
               cd /scratch && exec "$@"' sh "${@:2}"
}

exec unshare --mount --cgroup bash -euc "$(declare -f boot shut_down supervise); supervise \"\$@\"" "$0" "$@"
