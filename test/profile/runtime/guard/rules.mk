GUARD_TESTS := $(BUILD)/test/profile/runtime/guard

$(GUARD_TESTS)/host_test: | $(GUARD_TESTS)/programs/sharing_host.static
$(GUARD_TESTS)/in_service_test: | $(COMMAND)

CI_PACKAGES += default-jdk-headless nodejs golang-go rustc python3
CI_TARGETS += test-guards
.PHONY: test-guards
test-guards: $(LIBRARY) $(filter $(GUARD_TESTS)/kinds/%,$(PROGRAMS))
	test/profile/runtime/guard/kinds/beside_address_sanitizer.sh $(abspath $(BUILD))
	test/profile/runtime/guard/among_runtimes.sh $(abspath $(BUILD))
