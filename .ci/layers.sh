#!/bin/sh
# Fails if a source is in no layer, or includes a header of a later one. docs/design.md has why.
set -eu

layers='alloc/base alloc/pages alloc/slab alloc/heap alloc/entry profile/support profile/record
    profile/inspect profile/report profile/runtime profile/command'

find alloc profile -name '*.[ch]' -exec awk -v layers="$(echo "$layers" | xargs)" '
    function layer_of(path, steps) {
        split(path, steps, "/")
        return rank[steps[1] "/" steps[2]]
    }
    function refuse(why) {
        print FILENAME ":" FNR ": " why
        has_failed = 1
    }
    BEGIN { for (i = split(layers, names, " "); i > 0; i--) rank[names[i]] = i }
    FNR == 1 && !layer_of(FILENAME) { refuse("the file is in no layer") }
    /^# *include "/ && !/"profalloc\.h"/ {
        split($0, quoted, "\"")
        if (!layer_of(quoted[2]) || quoted[2] ~ /\.\./)
            refuse(quoted[2] " is not a path from the root into a layer")
        else if (layer_of(quoted[2]) > layer_of(FILENAME))
            refuse(quoted[2] " is in a later layer")
    }
    END { exit has_failed }
' {} +
