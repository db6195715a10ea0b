#!/bin/bash
# Usage: timed.sh FILE COMMAND...
# Runs the command, and adds a line to the file: its elapsed, user and system seconds.
file=$1
shift
TIMEFORMAT="%2R %2U %2S ${file%.time}"
[ -d "${file%/*}" ] || mkdir -p "${file%/*}"
exec {errors}>&2
{ time "$@" 2>&"$errors" {errors}>&-; } 2>>"$file"
