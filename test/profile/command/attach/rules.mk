TARGET_TESTS := $(addprefix $(BUILD)/test/profile/command/attach/,process_test core_test)
TARGET_OBJECTS := $(call objects,$(wildcard profile/command/attach/*.c))

$(TARGET_TESTS): $(TARGET_OBJECTS) $(SNAPSHOT_OBJECTS) | $(COMMAND) \
    $(BUILD)/test/profile/command/attach/programs/service.static

# With a malloc of its own or a wrapper; with the library in it and the headers in the code's
# segment; and with debug information that addr2line 2.40 reads whole, from any compiler.
ODD_SERVICE := $(BUILD)/test/profile/command/attach/programs/odd_service
ODD_VARIANTS := $(addprefix $(ODD_SERVICE).,own wrapped joined dwarf4)
$(ODD_SERVICE).own: private ODD_FLAGS := -DOWN_MALLOC
$(ODD_SERVICE).wrapped: private ODD_FLAGS := -DWRAPPED_MALLOC
$(ODD_SERVICE).joined: private ODD_FLAGS := -Wl,-z,noseparate-code $(ARCHIVE) $(LDFLAGS)
$(ODD_SERVICE).joined: $(ARCHIVE)
$(ODD_SERVICE).dwarf4: private ODD_FLAGS := -gdwarf-4
$(ODD_VARIANTS): test/profile/command/attach/programs/odd_service.c $(SETTINGS)
	@mkdir -p $(@D)
	$(CC) $(TEST_FLAGS) $(PROGRAM_FLAGS) $< $(ODD_FLAGS) $(LIBC_PARTS) -o $@

$(BUILD)/test/profile/command/attach/reading_test: $(TARGET_OBJECTS) $(SNAPSHOT_OBJECTS) | \
    $(COMMAND) $(LIBRARY) $(ODD_VARIANTS)
TEST_PACKAGES += dwz lz4 xz-utils zstd

# The same tests with 1,000 readings and gcore, and then a server's workers.
CI_PACKAGES += gdb nginx
CI_TARGETS += test-readings
.PHONY: test-readings
test-readings: $(TARGET_TESTS) $(LIBRARY)
	$(foreach test,$(TARGET_TESTS),READINGS=1000 $(test) &&) true
	test/profile/command/attach/nginx_workers.sh $(abspath $(BUILD))

$(BUILD)/test/fuzz/process_fuzz $(BUILD)/test/fuzz/core_fuzz: $(TARGET_OBJECTS)
# Any bytes will do: one fuzzer takes them as changes, and the other writes its own seed.
FUZZ_SEEDS_process := .clang-format
FUZZ_SEEDS_core := .clang-format

# They free what libc allocated.
$(TARGET_OBJECTS): private override CPPFLAGS := \
    $(subst -include test/support/rename_allocator.h,,$(CPPFLAGS))
