#!/bin/bash
# Installs, uses, upgrades and purges the packages. debian_packages.sh runs it in a scratch system.
# shellcheck source=test/include/package/routes/newcomer.sh
. ./newcomer.sh

readonly OVERRIDES=/run/systemd/system/profalloc.service.d

main_id() {
    systemctl show --property MainPID --value "$1"
}

traces() {
    find /etc /usr/{bin,include,share/{bash-completion,doc,fish,man,zsh}} /usr/lib/{systemd,*-gnu} \
        /var/lib -maxdepth 4 -iname '*profalloc*'
}

complete_in_bash() {
    COMP_LINE=$1 bash -c '. /usr/share/bash-completion/bash_completion; __load_completion profalloc
        read -ra COMP_WORDS <<<"${COMP_LINE}_"
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1)) COMP_POINT=${#COMP_LINE}
        COMP_WORDS[-1]=${COMP_WORDS[-1]%_}
        _profalloc; echo "${COMPREPLY[*]}"' 2>/dev/null
}

# expect_completion LINE PATTERN
expect_completion() {
    expect "bash completes $1" "$(complete_in_bash "$1")" "$2"
    expect "zsh completes $1" "$(zsh -f complete.zsh "$1")" "$2"
    # shellcheck disable=SC2016
    expect "fish completes $1" "$(fish -c 'complete -C $argv[1]' "$1")" "$2"
}

# The hardest service to name: another user's, unreadable to others, and its library was replaced.
start_shop() {
    install -D -m750 -o daemon -t /srv/shop shop libsessions.so
    systemd-run --quiet --collect --unit shop --uid daemon --setenv LD_PRELOAD=libprofalloc.so.1 \
        /srv/shop/shop wait
    await sh -c "profalloc report $(main_id shop) | grep grow_session_table"
    rm /srv/shop/libsessions.so
}

served_names() {
    await curl --silent --fail http://127.0.0.1:6060/metrics
    curl --silent http://127.0.0.1:6060/debug/pprof/heap | zcat -f | strings
}

# expect_needed CAPABILITY FUNCTION
expect_needed() {
    mkdir -p $OVERRIDES
    printf '[Service]\nAmbientCapabilities=~%s\n' "$1" >$OVERRIDES/less.conf
    systemctl daemon-reload
    systemctl restart profalloc
    local names
    names=$(served_names || true)
    systemctl is-active --quiet profalloc || fail "the service does not run without $1"
    [[ $names != *"$2"* ]] || fail "the service names $2 without $1, and so should not have it"
    echo "ok: the service needs $1"
    rm -r $OVERRIDES
    systemctl daemon-reload
}

dpkg --purge profalloc libprofalloc-dev libprofalloc1 &>/dev/null
traces >before
dpkg --install first/*.deb >log
expect "the service is not enabled" "$(systemctl is-enabled profalloc || true)" '^disabled$'
expect "nor started" "$(main_id profalloc)" '^0$'
expect "the unit is valid" "$(systemd-analyze verify profalloc.service 2>&1)." '^\.$'
expect "the command's page" "$(man 1 profalloc)" '--peak-output'
expect "a function's page" "$(man 3 profalloc_dump)" PROFALLOC_OUTPUT

expect_completion 'profalloc rep' 'report'
expect_completion 'profalloc serve --save-l' '--save-limit'
expect_completion 'profalloc run --huge-pages of' 'off'
expect_completion 'profalloc run --rate 1 -- dpkg-rec' 'dpkg-reconfigure'
expect_completion 'profalloc report --since package_li' 'package_life'

cc -g -shared -fPIC -DIS_LIBRARY storefront.c -o libsessions.so
# shellcheck disable=SC2016
build_shop=(cc -g storefront.c -L. -lsessions '-Wl,-rpath,$ORIGIN')
"${build_shop[@]}" -o shop
expect "profalloc run" "$(profalloc run -- ./shop 2>&1)" '^ +48(\.0)? MiB .* load_catalog .*storefront.c:'
cc -g -DIS_LIBRARY -c storefront.c -o sessions.o
for kind in '' --static; do
    # shellcheck disable=SC2046
    cc -g storefront.c sessions.o $kind $(pkg-config $kind --cflags --libs profalloc) -o linked
    expect "pkg-config $kind" "$(PROFALLOC_OUTPUT=stderr ./linked 2>&1)" ' in load_catalog'
done

start_shop
systemctl enable --quiet --now profalloc
expect "the service names a private program" "$(served_names)" load_catalog
expect "and a replaced library" "$(served_names)" grow_session_table
expect "it is not root" "$(grep Uid "/proc/$(main_id profalloc)/status")" 'Uid:\s+[1-9]'

served_by=$(main_id profalloc) shop=$(main_id shop)
dpkg --install next/*.deb >log
[[ $(main_id profalloc) != @(0|"$served_by") ]] || fail "an upgrade does not restart the service"
expect "an upgrade leaves it enabled" "$(systemctl is-enabled profalloc)" '^enabled$'
expect "it reads a process on the former library" "$(served_names)" load_catalog

saved="/var/lib/profalloc/shop.$shop.*.latest.json"
await sh -c "ls $saved"
kill -KILL "$shop"
await sh -c "grep -l storefront.c $saved"
expect "what it saved outlives a kill" "$(sh -c "profalloc report $saved")" \
    '^ +48(\.0)? MiB .* load_catalog .*storefront.c:'

start_shop
expect_needed CAP_SYS_PTRACE load_catalog
expect_needed CAP_DAC_READ_SEARCH load_catalog
expect_needed CAP_CHECKPOINT_RESTORE grow_session_table

dpkg --remove profalloc >log
expect "removal stops the service" "$(main_id profalloc)" '^0$'
expect "and keeps the profiles" "$(ls /var/lib/profalloc/)" "^shop.$shop"
dpkg --purge profalloc libprofalloc-dev libprofalloc1 >log
traces | diff before - || fail "a purge leaves files"
echo "ok: a purge leaves nothing"
