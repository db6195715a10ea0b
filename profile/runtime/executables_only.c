/* Makes it an error to link the archive into a shared library, such as a Rust cdylib. There it
 * would never start, and would be a second heap that aborts on the first block from libc's.
 *
 * GNU ld refuses the archive's .preinit_array anyway, but lld lets it pass. Both refuse this kind
 * of thread-local variable, and print its name. */
#ifdef PFA_ARCHIVE
static __thread volatile char profalloc_links_statically_only_into_executables
    __attribute__((tls_model("local-exec")));

static void touch_variable(void)
{
    profalloc_links_statically_only_into_executables = 1;
}

/* No linker collects this section as garbage. */
__attribute__((used, section(".preinit_array"))) static void (*const entry)(void) = touch_variable;
#endif
