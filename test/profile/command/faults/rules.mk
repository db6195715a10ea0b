FAULT_TESTS := $(BUILD)/test/profile/command/faults

$(FAULT_TESTS)/fault_reports_test: $(TARGET_OBJECTS) $(SNAPSHOT_OBJECTS) | $(COMMAND) $(LIBRARY)
