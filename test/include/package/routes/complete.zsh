# Usage: zsh -f complete.zsh LINE
# Types the line and a tab into a new zsh, and prints what the terminal then shows.
zmodload zsh/zpty
zpty shell env TERM=dumb zsh -f -i
zpty -w shell 'autoload compinit; compinit -D -u; finish() { print END$((1 + 1)) }'
zpty -w shell 'zle -N finish; bindkey "^B" finish; print READY$((1 + 1))'
zpty -r shell shown '*READY2*'
zpty -w -n shell "$1"$'\t\C-b'
zpty -r shell shown '*END2*'
zpty -d shell
print -r -- "$shown"
