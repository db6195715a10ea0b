# Takes the indentation, the comments and the blank lines out of a file of the page. No text there
# runs over the end of a line, and only a whole line is a // comment.
s/^ *//
/^\/\//d
/^<!--.*-->$/d
:comment
/^\/\*/{
    /\*\//!{
        N
        bcomment
    }
}
s,/\*\([^*]\|\*\+[^*/]\)*\*\+/ *,,g
/^$/d
