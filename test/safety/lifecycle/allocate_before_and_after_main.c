/* malloc works before any constructor, even when libc makes the first call from atexit or
 * pthread_atfork or the cheap thread keys are gone, and still works after the last destructor
 * while another thread keeps allocating. */
#include "test/safety/support.h"

/* More entries than libc has static room for, in any of the three tables. */
enum { ENTRIES = 100, EARLY_SIZE = 1000 };

static void *early_block;

static void nothing(void)
{
}

static void allocate_early(int count, char **arguments)
{
    pthread_key_t key;
    const char *scenario = count > 1 ? arguments[1] : "";
    for (int i = 0; i < ENTRIES; i++) {
        if (strstr(scenario, "keys"))
            CHECK(pthread_key_create(&key, NULL) == 0);
        else if (strstr(scenario, "atexit"))
            CHECK(atexit(nothing) == 0);
        else if (strstr(scenario, "atfork"))
            CHECK(pthread_atfork(nothing, nothing, nothing) == 0);
    }
    early_block = filled_block(EARLY_SIZE);
    churn();
    if (strstr(scenario, "thread"))
        run_in_thread(churn);
    if (strstr(scenario, "child"))
        run_in_child(churn);
}
BEFORE_CONSTRUCTORS(allocate_early);

/* exit flushes streams last of all, after the libraries' destructors. */
static ssize_t after_destructors(void *cookie, const char *data, size_t size)
{
    (void)cookie, (void)data, (void)size;
    check_filled(early_block, EARLY_SIZE, FILLING);
    free(early_block);
    for (int i = 0; i < 20; i++)
        churn();
    run_in_thread(churn);
    _exit(0);
}

static void end_while_allocating(void)
{
    fputc('x', fopencookie(NULL, "w", (cookie_io_functions_t){ .write = after_destructors }));
    repeat_in_thread(churn);
    run_in_thread(churn);
    exit(1); /* The flush makes it 0. */
}

SCENARIO(first_call_by_the_program)
{
    end_while_allocating();
}

SCENARIO(first_call_once_the_cheap_keys_are_gone)
{
    end_while_allocating();
}

SCENARIO(first_call_by_atexit)
{
    end_while_allocating();
}

SCENARIO(first_call_by_atfork)
{
    end_while_allocating();
}

SCENARIO(with_an_early_thread)
{
    end_while_allocating();
}

SCENARIO(with_an_early_child)
{
    end_while_allocating();
}

static void *outlive(void *first)
{
    join_thread((pthread_t)first);
    churn();
    report();
    end_while_allocating();
    return NULL;
}

SCENARIO(after_main_has_left_by_pthread_exit)
{
    if (is_emulated())
        skip("qemu-user fails an assertion of its own once the main thread has left");
    start_thread(outlive, (void *)pthread_self());
    pthread_exit(NULL);
}

SCENARIO(exit_while_others_report)
{
    repeat_in_thread(report);
    end_while_allocating();
}
