# Completes profalloc in fish. The commands and the flags come from its help, so they are its own.

set -l overview (profalloc --help | string replace -rf '^  ([a-z]+)  +' '$1 ')
complete -c profalloc -n __fish_use_subcommand -f -l help -l version

for line in $overview
    set -l action (string split -m1 ' ' $line)
    complete -c profalloc -n __fish_use_subcommand -f -a $action[1] -d $action[2]

    set -l is_chosen "test (commandline -opc)[2] = $action[1] 2>/dev/null; and not contains -- -- (commandline -opc)"
    for flag in (profalloc $action[1] --help | string replace -rf '^  (?:-.,|   ) --([a-z-]+(?: \S+)?).*' '$1')
        set -l parts (string split ' ' $flag) ''
        set -l value
        switch $parts[2]
            case '*|*'
                set value -x -a (string replace -a '|' ' ' $parts[2])
            case DIR
                set value -x -a '(__fish_complete_directories)'
            case FILE PATH '*.json'
                set value -r
            case ''
            case '*'
                set value -x
        end
        complete -c profalloc -n $is_chosen -l $parts[1] $value
    end
end

complete -c profalloc -n '__fish_seen_subcommand_from top report check serve' -a '(__fish_complete_pids)'
complete -c profalloc -n 'contains -- -- (commandline -opc)' -x \
    -a '(complete -C (string replace -r -- "^.*? -- +" "" (commandline -cp)))'
