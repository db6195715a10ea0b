# One program as it is shipped, stripped, and its debug file; and both without PIE, with
# code that does not start at a page, as lld leaves it.
NAMES_TESTS := $(BUILD)/test/profile/command/names
STORE := $(NAMES_TESTS)/programs/store

$(STORE) $(STORE)_fixed: private EXTRA_FLAGS = -Wl,--build-id
$(STORE)_fixed: test/profile/command/names/programs/store.c $(SETTINGS) | $(LIBRARY)
	@mkdir -p $(@D)
	$(test_compiler) $(PROGRAM_FLAGS) $(EXTRA_FLAGS) -no-pie \
	    -Wl,--section-start=.init=0x800770 $< $(USE_LIBRARY) -o $@

$(STORE).stripped $(STORE)_fixed.stripped: %.stripped: %
	$(OBJCOPY) --only-keep-debug $< $<.debug
	$(OBJCOPY) --strip-all $< $@

$(NAMES_TESTS)/later_test: | $(COMMAND) $(STORE).stripped $(STORE)_fixed.stripped

CI_PACKAGES += rustc
CI_TARGETS += test-rust
.PHONY: test-rust
test-rust: $(LIBRARY) $(COMMAND)
	test/profile/command/names/rust.sh $(BUILD)

$(BUILD)/test/profile/command/names/ignore_test: $(SNAPSHOT_OBJECTS) | $(COMMAND) $(LIBRARY)

CI_PACKAGES += debuginfod python3
CI_TARGETS += test-debuginfod
.PHONY: test-debuginfod
test-debuginfod: $(COMMAND) $(STORE).stripped $(STORE)_fixed.stripped
	test/profile/command/names/debuginfod.sh $(BUILD)
