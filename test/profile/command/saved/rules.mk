$(BUILD)/test/profile/command/saved/added_members_test: $(SNAPSHOT_OBJECTS) | $(COMMAND)
