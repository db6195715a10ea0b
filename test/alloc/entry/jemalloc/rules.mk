# Only the host's jemalloc is installed, but its header serves a cross build too.
JEMALLOC_TESTS := $(BUILD)/test/alloc/entry/jemalloc
TEST_PACKAGES += libjemalloc-dev

$(JEMALLOC_TESTS)/linked: test/alloc/entry/jemalloc/linked.c $(SETTINGS)
	@mkdir -p $(@D)
	$(CC) $(TEST_FLAGS) $(PROGRAM_FLAGS) $< -ljemalloc -o $@

$(JEMALLOC_TESTS)/jemalloc_test: | $(if $(RUNNER),,$(JEMALLOC_TESTS)/linked)

CI_PACKAGES += redis-server redis-tools bind9-utils
CI_TARGETS += test-jemalloc-users
.PHONY: test-jemalloc-users
test-jemalloc-users: $(LIBRARY)
	test/alloc/entry/jemalloc/real_programs.sh $(abspath $(LIBRARY))
