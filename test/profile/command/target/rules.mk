TARGET_TESTS := $(addprefix $(BUILD)/test/profile/command/target/,process_test core_test)
TARGET_OBJECTS := $(call objects,$(wildcard profile/command/target/*.c))

$(TARGET_TESTS): $(TARGET_OBJECTS) $(SNAPSHOT_OBJECTS) | $(COMMAND) \
    $(BUILD)/test/profile/command/target/programs/service.static

# The same tests with 1,000 readings and gcore, and then a server's workers.
CI_PACKAGES += gdb nginx
CI_TARGETS += test-readings
.PHONY: test-readings
test-readings: $(TARGET_TESTS) $(LIBRARY)
	$(foreach test,$(TARGET_TESTS),READINGS=1000 $(test) &&) true
	test/profile/command/target/nginx_workers.sh $(abspath $(BUILD))

$(BUILD)/test/fuzz/process_fuzz $(BUILD)/test/fuzz/core_fuzz: $(TARGET_OBJECTS)
# Any bytes will do: one fuzzer takes them as changes, and the other writes its own seed.
FUZZ_SEEDS_process := .clang-format
FUZZ_SEEDS_core := .clang-format

# They free what libc allocated.
$(TARGET_OBJECTS): private override CPPFLAGS := \
    $(subst -include test/support/rename_allocator.h,,$(CPPFLAGS))
