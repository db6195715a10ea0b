SCAN_TESTS := $(BUILD)/test/profile/command/scan

$(SCAN_TESTS)/graph_test: $(call objects,profile/command/scan/array.c \
    $(wildcard profile/command/scan/graph/*.c))
$(addprefix $(SCAN_TESTS)/,scan_test stop_test at_exit_test): $(SNAPSHOT_OBJECTS) | $(COMMAND) \
    $(LIBRARY) $(SCAN_TESTS)/programs/hiding_places.static

# Many more scans of a busy process, LeakSanitizer's answers, and three servers under load.
CI_PACKAGES += nginx redis-server redis-tools sqlite3 curl jq
CI_TARGETS += test-scans
.PHONY: test-scans
test-scans: $(SCAN_TESTS)/stop_test $(SCAN_TESTS)/programs/leaks.sanitized
	SCANS=300 $<
	test/profile/command/scan/against_sanitizer.sh $(abspath $(BUILD))
	test/profile/command/scan/servers.sh $(abspath $(BUILD))

$(SCAN_TESTS)/programs/leaks.sanitized: test/profile/command/scan/programs/leaks.cc $(SETTINGS)
	@mkdir -p $(@D)
	$(test_compiler) -MF $@.d $(PROGRAM_FLAGS) -fsanitize=leak $< -o $@
