#!/bin/bash
# Prints the outcome of each case in a slice of CPython's tests. None of them uses the network.
# A case that passed in the file EARLIER_RESULTS is not run again, and counts as passed.
set -euo pipefail

# The slowest come first, so that the workers end together.
default_modules="subprocess threading fork1 wait4 threadsignals thread threading_local queue
    threadedtempfile ctypes gc weakref mmap atexit popen array bytes unicode list tuple dict
    set deque ordered_dict bigaddrspace memoryview memoryio struct re json marshal zlib hashlib
    exceptions generators sort heapq ast xml_etree_c"
modules=()
for module in ${CPYTHON_MODULES:-$default_modules}; do
    modules+=("test_$module")
done

# A name that could be a pattern would have CPython match every case against every name.
awk '/^[A-Za-z0-9_]+(\.[A-Za-z0-9_]+)+ passed$/ { passes[$1]++; next } { others[$1] }
    END { for (name in passes) if (!(name in others)) while (passes[name]--) print name }' \
    "${EARLIER_RESULTS:-/dev/null}" >passed
# Workers get the names on their command lines, where so many would not fit.
selection=(-j3)
[ ! -s passed ] || selection=(--ignorefile passed)

# Status 2 means that some case failed, which it may also do on glibc.
PYTHONMALLOC=malloc PYTHONHASHSEED=0 TMPDIR=$PWD /usr/bin/python3 -m test -W --timeout 600 \
    "${selection[@]}" --junit-xml results.xml "${modules[@]}" >&2 || [ $? = 2 ]

/usr/bin/python3 - <<'END' | sort
from xml.etree import ElementTree

passes: int = 0
for name in open("passed").read().split():
    passes += 1
    print(name, "passed")
for case in ElementTree.parse("results.xml").iter("testcase"):
    problems: list[str] = [part.tag for part in case if not part.tag.startswith("system-")]
    passes += not problems
    print(case.get("name"), *problems or ["passed"])
assert passes > 0, "no case passed"
END
