GUARD_TESTS := $(BUILD)/test/profile/runtime/guard

$(GUARD_TESTS)/host_test: | $(GUARD_TESTS)/programs/sharing_host.static
