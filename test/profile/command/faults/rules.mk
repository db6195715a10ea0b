FAULT_TESTS := $(BUILD)/test/profile/command/faults

$(FAULT_TESTS)/fault_reports_test: $(TARGET_OBJECTS) $(SNAPSHOT_OBJECTS) | $(COMMAND) $(LIBRARY)
# addr2line 2.40 reads this whole, from any compiler.
$(FAULT_TESTS)/programs/faulty_service: private EXTRA_FLAGS = -gdwarf-4

# The same, and the field that holds a pointer, for which gdb needs its Python.
CI_TARGETS += test-fault-fields
.PHONY: test-fault-fields
test-fault-fields: $(FAULT_TESTS)/fault_reports_test
	FIELDS=1 $<
