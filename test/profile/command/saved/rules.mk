$(BUILD)/test/profile/command/saved/added_members_test: $(SNAPSHOT_OBJECTS) | $(COMMAND)

FUZZ_SEEDS_saved_profile += test/profile/command/saved/scanned.json
