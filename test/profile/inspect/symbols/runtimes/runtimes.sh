#!/bin/bash
# runtimes.sh BUILD PYTHON: with the flags of docs/runtimes.md, two functions that leak through a
# runtime are the first two rows. Without them, the report says which flags to give.
set -eu

build=$(realpath "$1")
python=$(realpath "$2")
sources=$(realpath "$(dirname "$0")")
work=$(mktemp -d)
pid=
cd "$work"

end_program() {
    [ -n "$pid" ] || return 0
    kill -KILL "$pid" || true
    wait "$pid" 2>/dev/null || true
    rm -f "/tmp/perf-$pid.map"
    pid=
}
trap 'end_program; rm -r "$work"' EXIT

fail() {
    echo "$1, in this report:"
    cat report.txt
    exit 1
}

says() {
    grep -qF -e "$1" report.txt || fail "\"$1\" is missing"
}

leads_with() {
    local rows
    rows=$(grep -m1 -A2 'Allocated at' report.txt | tail -n +2)
    [[ $rows == *" $1"*$'\n'*" $2"* ]] || fail "$1 and $2 are not the first two rows"
}

# Starts a program, and writes report.txt once it has leaked.
report() {
    end_program
    rm -f input output
    mkfifo input output
    LD_PRELOAD=$build/libprofalloc.so "$@" <>input >output &
    pid=$!
    read -r <output
    [ "$1" != java ] || jcmd "$pid" Compiler.perfmap >/dev/null
    "$build/profalloc" report "$pid" >report.txt
}

run() {
    end_program
    "$build/profalloc" run "$@" </dev/null >/dev/null 2>report.txt
    rm -f "/tmp/perf-$(sed -n 's/.*(process \([0-9]*\)) after.*/\1/p' report.txt).map"
}

# both FIRST SECOND COMMAND...
both() {
    run "${@:3}"
    leads_with "$1" "$2"
    report "${@:3}"
    leads_with "$1" "$2"
}

export OPENBLAS_NUM_THREADS=1
both 'leak_more leaks.py' 'leak_less leaks.py' "$python" -X perf "$sources/leaks.py"
# The names outlast the process and its map, and pprof keeps the frames between interpreters.
"$build/profalloc" report "$pid" -o saved.json,saved.pb.gz 2>/dev/null
end_program
"$build/profalloc" report saved.json >report.txt
leads_with leak_more leak_less
PPROF_TMPDIR=. go tool pprof -top -cum saved.pb.gz >report.txt 2>&1
says leak_less
report "$python" "$sources/leaks.py"
says '-X perf'
report "$python" -c 'kept = [str(n) for n in range(500_000)]; print(flush=True); input()'
says PYTHONMALLOC=malloc

both 'leakMore leaks.js:4' 'leakLess leaks.js:8' \
    node --perf-basic-prof --interpreted-frames-native-stack --no-turbo-inlining "$sources/leaks.js"
report node "$sources/leaks.js"
says --perf-basic-prof

javac -d . "$sources/Leaks.java"
named=(java -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit)
for kind in inflaters buffers; do
    both 'Leaks.leakMore()' 'Leaks.leakLess()' \
        "${named[@]}" -Xcomp -XX:TieredStopAtLevel=1 -XX:-Inline Leaks $kind
done
report "${named[@]}" Leaks buffers
says -Xcomp
run java Leaks buffers
says -XX:+PreserveFramePointer

go build -o leaks "$sources/leaks.go"
both 'main.leakMore leaks.go:17' 'main.leakLess leaks.go:23' ./leaks
run ./leaks
says 'Every stack, in a browser'
! grep -qF -e --leaks report.txt || fail "Go cannot be scanned at exit, yet that is offered"
run -o peak.json ./leaks
"$build/profalloc" report peak.json >report.txt
leads_with main.leakMore main.leakLess
echo "The first rows are the functions of Python, JavaScript, Java and Go."
