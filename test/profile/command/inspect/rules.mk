INSPECT_TESTS := $(BUILD)/test/profile/command/inspect
SNAPSHOT_OBJECTS := $(call objects,profile/command/command.c \
    $(wildcard profile/command/saved/*.c profile/command/growth/*.c))

$(INSPECT_TESTS)/programs/shop.next: test/profile/command/inspect/programs/shop.c $(SETTINGS) | $(LIBRARY)
	@mkdir -p $(@D)
	$(test_compiler) -MF $@.d $(PROGRAM_FLAGS) -DNEXT_RELEASE $< $(USE_LIBRARY) -o $@

$(addprefix $(INSPECT_TESTS)/,report_test growth_test period_test check_test): $(SNAPSHOT_OBJECTS) | \
    $(COMMAND) $(INSPECT_TESTS)/programs/shop.next
$(INSPECT_TESTS)/check_test: $(call objects,$(addprefix profile/command/inspect/,budget.c selection.c))

$(BUILD)/test/fuzz/saved_profile_fuzz: $(SNAPSHOT_OBJECTS)
FUZZ_SEEDS_saved_profile := test/profile/command/inspect/first_release.json

# The command frees what libc allocated, and the sanitizer should see its buffers.
$(SNAPSHOT_OBJECTS) $(BUILD)/test/fuzz/saved_profile_fuzz.o: private override CPPFLAGS := \
    $(subst -include test/support/rename_allocator.h,,$(CPPFLAGS))
