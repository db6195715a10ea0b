#!/bin/bash
# Usage: timed.sh FILE COMMAND...
# Runs the command, and writes its elapsed, user and system seconds to the file.
file=$1
shift
TIMEFORMAT="%1R %1U %1S ${file%.time}"
{ time "$@" 2>&3 3>&-; } 3>&2 2>"$file"
