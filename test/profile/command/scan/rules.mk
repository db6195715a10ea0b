SCAN_TESTS := $(BUILD)/test/profile/command/scan

$(SCAN_TESTS)/graph_test: $(call objects,profile/command/scan/array.c \
    $(wildcard profile/command/scan/graph/*.c))
$(addprefix $(SCAN_TESTS)/,scan_test situations_test stop_test at_exit_test): \
    $(SNAPSHOT_OBJECTS) | $(COMMAND) $(LIBRARY) $(SCAN_TESTS)/programs/hiding_places.static

TEST_PACKAGES += gdb

# Many more scans of a busy process and of one that ends, LeakSanitizer's answers, and three servers
# under load. measure-scans does as many as docs/leaks.md has figures for.
CI_PACKAGES += nginx redis-server redis-tools sqlite3 curl jq
CI_TARGETS += test-scans
.PHONY: test-scans measure-scans
test-scans: SCAN_COUNTS := SCANS=300 ENDINGS=36
test-scans: RANDOM_HEAPS := 10
measure-scans: SCAN_COUNTS := SCANS=1000 ENDINGS=500
measure-scans: RANDOM_HEAPS := 100
test-scans measure-scans: $(SCAN_TESTS)/stop_test $(SCAN_TESTS)/programs/leaks.sanitized \
    $(SCAN_TESTS)/programs/random_heap.sanitized
	$(SCAN_COUNTS) $<
	test/profile/command/scan/against_sanitizer.sh $(abspath $(BUILD)) $(RANDOM_HEAPS)
	test/profile/command/scan/servers.sh $(abspath $(BUILD))

define build_sanitized
@mkdir -p $(@D)
$(test_compiler) -MF $@.d $(PROGRAM_FLAGS) -fsanitize=leak $< -o $@
endef
$(SCAN_TESTS)/%.sanitized: test/profile/command/scan/%.c $(SETTINGS)
	$(build_sanitized)
$(SCAN_TESTS)/%.sanitized: test/profile/command/scan/%.cc $(SETTINGS)
	$(build_sanitized)
