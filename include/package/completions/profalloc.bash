# Completes profalloc in bash. The commands and the flags come from its help, so they are its own.
# shellcheck shell=bash

# _profalloc_flags PROGRAM COMMAND prints "--FLAG VALUE" for each flag, such as "--save DIR".
_profalloc_flags() {
    "$1" "$2" --help 2>/dev/null | sed -nE 's/^  (-.,|   ) (--[a-z-]+( [^ ]+)?).*/\2/p'
}

_profalloc_offer() {
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -W "$1" -- "$cur")
}

_profalloc() {
    # shellcheck disable=SC2034 # _init_completion sets them all
    local cur prev words cword split
    _init_completion -s || return
    local program=${words[0]/#\~/$HOME} action=${words[1]} flags value i
    if ((cword == 1)) || [[ $action == help ]]; then
        _profalloc_offer "$("$program" --help | sed -nE 's/^  ([a-z]+)  .*/\1/p')"
        [[ $cur != -* ]] || _profalloc_offer '--help --version'
        return
    fi
    flags=$(_profalloc_flags "$program" "$action")

    # The first word of run's that is neither a flag nor a value starts a command line of its own.
    if [[ $action == run ]]; then
        for ((i = 2; i <= COMP_CWORD; i++)); do
            value=${COMP_WORDS[i]} prev=${COMP_WORDS[i - 1]}
            [[ $value == [=:] || $prev == [=:] || $flags == *"${prev/#-o/--output} "* ]] && continue
            [[ $value != -* || $prev == -- ]] || continue
            _command_offset "$i"
            return
        done
        _init_completion -s
    fi

    value=$(awk -v flag="${prev/#-o/--output}" '$1 == flag { print $2 }' <<<"$flags")
    case $value in
    *\|*) _profalloc_offer "${value//|/ }" ;;
    DIR) _filedir -d ;;
    FILE | PATH | *.json) _filedir ;;
    ?*) ;;
    *)
        if [[ $cur == -* ]]; then
            _profalloc_offer "$(cut -d' ' -f1 <<<"$flags")"
        else
            [[ $action == top || $action == serve ]] || _filedir
            _profalloc_offer "$(cd /proc && echo [0-9]*)"
        fi
        ;;
    esac
}

complete -F _profalloc profalloc
