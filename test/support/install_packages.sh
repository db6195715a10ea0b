#!/bin/sh
# Installs those of the named Debian packages that are missing, through sudo unless run by root.
set -eu

missing=
for package; do
    # Without the architecture, another architecture's copy would count.
    case $package in
    *:*) names=$package ;;
    *) names="$package:$(dpkg --print-architecture) $package:all" ;;
    esac
    # shellcheck disable=SC2086
    dpkg-query --show --showformat='${db:Status-Status}\n' $names 2>/dev/null |
        grep -qx installed || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

echo "Installing:$missing"
sudo=
[ "$(id -u)" = 0 ] || sudo=sudo
$sudo apt-get update -qq
# shellcheck disable=SC2086
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
    -o DPkg::Lock::Timeout=300 $missing
