/* Lays out own_clock.so with a read-only dynamic segment, as the vDSO has. The loader would
 * otherwise turn the offsets in it into addresses, and a reader of the vDSO expects offsets. */
PHDRS
{
    code PT_LOAD FILEHDR PHDRS FLAGS(5); /* read and execute */
    data PT_LOAD FLAGS(6);               /* read and write */
    dynamic PT_DYNAMIC FLAGS(4);         /* read */
    stack PT_GNU_STACK FLAGS(6);
}

/* The linker puts each section that is not named here beside one of its kind. */
SECTIONS
{
    . = SIZEOF_HEADERS;
    .note : { *(.note.*) } :code
    .hash : { *(.hash) }
    .text : { *(.text .text.*) }
    . = ALIGN(CONSTANT(MAXPAGESIZE));
    .dynamic : { *(.dynamic) } :data :dynamic
    .data : { *(.data .data.*) } :data
    .bss : { *(.bss .bss.*) }
}
