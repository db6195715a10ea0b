OUTSIDE_TESTS := $(BUILD)/test/profile/inspect/outside

$(OUTSIDE_TESTS)/programs/arena.linked: test/profile/inspect/outside/programs/arena.c $(SETTINGS) | $(LIBRARY)
	@mkdir -p $(@D)
	$(test_compiler) -MF $@.d $(PROGRAM_FLAGS) $< $(USE_LIBRARY) -o $@

$(OUTSIDE_TESTS)/outside_test: | $(addprefix $(OUTSIDE_TESTS)/programs/arena.,linked static)
