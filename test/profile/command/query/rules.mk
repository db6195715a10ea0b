QUERY_TESTS := $(BUILD)/test/profile/command/query

$(QUERY_TESTS)/programs/shop.next: test/profile/command/query/programs/shop.c $(SETTINGS) | $(LIBRARY)
	@mkdir -p $(@D)
	$(test_compiler) -MF $@.d $(PROGRAM_FLAGS) -DNEXT_RELEASE $< $(USE_LIBRARY) -o $@

$(addprefix $(QUERY_TESTS)/,report_test growth_test period_test check_test): $(SNAPSHOT_OBJECTS) | \
    $(COMMAND) $(QUERY_TESTS)/programs/shop.next
$(QUERY_TESTS)/check_test: $(call objects,$(addprefix profile/command/query/,budget.c selection.c))

$(BUILD)/test/fuzz/saved_profile_fuzz: $(SNAPSHOT_OBJECTS)
FUZZ_SEEDS_saved_profile := test/profile/command/query/first_release.json

# The command frees what libc allocated, and the sanitizer should see its buffers.
$(SNAPSHOT_OBJECTS) $(BUILD)/test/fuzz/saved_profile_fuzz.o: private override CPPFLAGS := \
    $(subst -include test/support/rename_allocator.h,,$(CPPFLAGS))
