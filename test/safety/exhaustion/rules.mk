# These programs stand in for the library's way into the kernel, so they link it in.
$(addprefix $(BUILD)/test/safety/,exhaustion/failing_system_calls_are_survived \
    entry_points/realloc_growth_is_linear memory/purging_may_do_nothing): $(ARCHIVE)
