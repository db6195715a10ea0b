# The subject also comes dynamic with the archive linked in, and static without the library.
SUBJECT := $(BUILD)/test/profile/runtime/triggers/programs/subject
CONFINED := $(BUILD)/test/profile/runtime/triggers/programs/confined

$(SUBJECT).linked $(CONFINED).linked: $(BUILD)/%.linked: %.c $(ARCHIVE)
	@mkdir -p $(@D)
	$(CC) $(TEST_FLAGS) $(PROGRAM_FLAGS) $^ -o $@

$(SUBJECT).bare: test/profile/runtime/triggers/programs/subject.c
	@mkdir -p $(@D)
	$(CC) $(TEST_FLAGS) $(PROGRAM_FLAGS) -static $< -o $@

$(BUILD)/test/profile/runtime/triggers/exit_test: | $(SUBJECT).static $(SUBJECT).linked
$(BUILD)/test/profile/runtime/triggers/process_calls_test: | $(CONFINED).static $(CONFINED).linked
$(BUILD)/test/profile/command/command_test: | $(COMMAND) $(LIBRARY) $(SUBJECT) $(SUBJECT).static \
    $(SUBJECT).linked $(SUBJECT).bare
$(BUILD)/test/profile/runtime/triggers/series_test: | $(LIBRARY)
