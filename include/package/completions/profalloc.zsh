#compdef profalloc
# Completes profalloc in zsh. The commands and the flags come from its help, so they are its own.

local program=${~words[1]} action=$words[2] line name value how
local -a actions specs match mbegin mend

if (( CURRENT == 2 )) || [[ $action == help ]]; then
    actions=(${(f)"$($program --help | sed -nE 's/^  ([a-z]+)  +/\1:/p')"})
    _describe command actions
    return
fi

for line in ${(f)"$($program $action --help 2>/dev/null)"}; do
    [[ $line =~ '^  (-.,|   ) (--[a-z-]+)( [^ ]+)?' ]] || continue
    name=$match[2] value=${match[3]# }
    case $value in
    *\|*) how="(${value//\|/ })" ;;
    DIR) how='_files -/' ;;
    FILE | PATH | *.json) how=_files ;;
    *) how=' ' ;;
    esac
    specs+=("*$name${value:+=:${value//:/\\:}:$how}")
    [[ $match[1] != -* ]] || specs+=("*${match[1]%,}${value:+:${value}:$how}")
done

shift words
(( CURRENT-- ))
case $action in
run) _arguments -S -A '-*' $specs '*::command: _normal' ;;
top | serve) _arguments $specs '*:process:_pids' ;;
*) _arguments $specs '*:source:{_alternative files:file:_files processes:process:_pids}' ;;
esac
