#!/bin/bash
# named_fields.sh BUILD: scans services at the default rate, and reads the names in their reports.
set -eu

build=$1
services=$build/test/profile/command/scan/fields/services
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

# scan PROGRAM [ARGUMENT] leaves scan.json, and the short report in the file `shown`.
scan() {
    subject=$*
    coproc { PROFALLOC_SEED=1 LD_PRELOAD=$build/libprofalloc.so exec "$@"; }
    local id=$COPROC_PID
    read -r <&"${COPROC[0]}"
    PATH=${tools:-$PATH} "$build/profalloc" report "$id" --leaks -o scan.json 2>errors
    kill "$id"
    wait "$id" || true
    "$build/profalloc" report scan.json >shown
}

fail() {
    cat errors shown
    echo "$subject: $1"
    exit 1
}

has() {
    for pattern; do grep -Eq -- "$pattern" shown || fail "no line has $pattern"; done
}

# A stale pointer on a stack takes its chunk from a field, so a count may be a few short.
about() {
    echo "($(seq -s '|' $(($1 - 9)) "$1"))"
}

lacks() {
    for pattern; do ! grep -E -- "$pattern" shown || fail "a line has $pattern"; done
}

has_types() {
    for name; do
        jq -e --arg name "$name" 'any(.types[]; .name == $name)' scan.json >/dev/null ||
            fail "no type is called $name"
    done
}

for place in '' global; do
    scan "$services/broker" $place
    has " $(about 119998) +broker::backlog.head \(struct message\*\)\$" " $(about 59999) +message::body" \
        '[0-9]  client::subscription -> subscription::client -> client$' \
        "first: ${place:+the_}broker->backlog.head -> message::next"
    lacks 'chunks from' probably 'To name the fields'
done

scan "$services/jobs"
has '[0-9] +Server::queue_ \(std::deque<Job>\)$' ' 1 +Server::batch_ \(std::vector<long>\)$' \
    " $(about 60000) +Job::payload \(std::string\)\$" 'first: server->queue_ -> Job::payload$' \
    " $(about 19900)  Session::conn -> Conn::owner -> Session\$"
lacks 'chunks (from|of)' probably
has_types Server Session 'Job[]' 'long[]' std::string
"$build/profalloc" report scan.json -o full.txt -o page.html 2>errors
grep -q 'Session::conn -> Conn::owner' page.html || grep -q 'Session::conn -\\u003e' page.html
mv full.txt shown
has '^    Server::batch_ \(std::vector<long>\): ' 'example: server->batch_$' ' Session::conn -> Conn'

scan "$services/shop"
has '[0-9] +shop::State::audit_log \(Vec<shop::Event>\)$' '[0-9] +shop::Event::text \(String\)$' \
    '[0-9]  shop::Customer::cart -> shop::Cart::customer -> shop::Customer$'
has_types shop::Cart shop::Customer

# Only what lies on the stack itself is a guess. The leaked tree and the weak pointer are no cycles.
for place in shared global singleton local; do
    scan "$services/store" $place
    doubt=$([ $place != local ] || echo 'probably ')
    has "[0-9] +${doubt}shop::Store::cache_ " "[0-9] +${doubt}shop::Audited::trail_ " \
        " $(about 1001) +${doubt}shop::Store::statistics_.latencies " \
        'shop::Cache::entries_ \(std::map<std::string, std::shared_ptr<shop::Entry>>\)' \
        '[0-9]  shop::Parent::children -> shop::Child::parent -> shop::Parent$'
    [ "$(jq '.scan.cycles | length' scan.json)" = 1 ] || fail "it has more than one kind of cycle"
done

scan "$services/chat"
has " $(about 100001) +App::users " '[0-9] +App::waiting ' '[0-9] +Recorder::seen ' \
    ' Timer::callback -> \(16 B.*\)\+0 -> Timer$' ' Node::next -> Node::prev -> Node$'
[ "$(jq '.scan | ([.cycles[].leaked.chunks] | add) == .unreachable.chunks' scan.json)" = true ] ||
    fail "some leaks are in no cycle"
lacks ' and App::' 'objects of class std::'

for place in shared global local; do
    scan "$services/ledger" $place
    has 'ledger::Ledger::books.accounts \(HashMap<u64, Box<ledger::Account>>\)' \
        'ledger::Ledger::books.notes ' 'ledger::Ledger::jobs ' 'ledger::Job::Mail.0 ' \
        ' ledger::Account::history ' 'Node::children -> ledger::Node::parent -> ledger::Node$'
done

scan "$services/proxy"
has 'probably proxy_t::cookies ' " $(about 20000) +(probably )?pair::value " " $(about 40000) +probably proxy_t::pending\$" \
    " $(about 20000) +probably route::pattern "

# Older compilers leave a copy of the layers on the stack, which is a guess.
scan "$services/atlas"
has ' 1 +(atlas::Atlas::layers.|probably atlas::Layers::)tiles \(Vec<u8>\)$'

# A stack may still hold a few of the cycles.
scan "$services/orders"
has " $(about 20000)  (Customer::cart -> Cart::customer|Cart::customer -> Customer::cart) -> " \
    ' 1  global routes' 'may only mark'
lacks 'chunks of type char'
[ "$(jq '.scan.unreachable.chunks' scan.json)" -le 40000 ] || fail "a pipe's output seems leaked"
scan "$services/orders" without-cycles
has '^No leak was found for certain'

# Without gdb the offsets stay.
mkdir tools
for tool in llvm-symbolizer addr2line; do
    ! path=$(command -v $tool) || ln -s "$path" tools
done
chmod a+rx .
tools=$work/tools scan "$services/jobs"
has " $(about 19900)  Session\+[0-9]+ -> Conn\+[0-9]+ -> Session\$" 'first: .* \(208 B, Server\) \+96 -> ' \
    '^  To name the fields, install gdb\.$'

objcopy --strip-debug "$services/broker" stripped
scan ./stripped
has '^  To name the fields, build stripped with -g .*--debug-dir\.$' '\(224 B.*\)\+16 -> '

# Neither the user's scripts run, nor one that the program brings, nor the text of a symbol.
mkdir -m 777 open
echo "shell touch $work/open/ran" >.gdbinit
printf '\4name\nopen("%s/open/ran", "w")\n\0' "$work" >script
objcopy --add-section .debug_gdb_scripts=script \
    --redefine-sym "the_broker=x'); open('$work/open/ran', 'w') #"$'\n'"shell touch $work/open/ran" \
    "$services/broker" hostile
HOME=$work scan ./hostile global
has 'broker::backlog.head'
[ ! -e open/ran ] || fail "gdb ran a script"

subject="run --leaks"
"$build/profalloc" run --leaks -- "$services/broker" </dev/null >errors 2>shown || true
has '[0-9]  client::subscription -> subscription::client -> client$'
echo "Reports name the fields that grow and the cycles that leak."
