# Services in C, C++ and Rust, whose reports must name the field that grows and the cycle that leaks.
SERVICES := test/profile/command/scan/fields/services
BUILT_SERVICES := $(addprefix $(BUILD)/,$(basename $(wildcard $(SERVICES)/*)))

$(BUILD)/$(SERVICES)/%: $(SERVICES)/%.c
	@mkdir -p $(@D)
	$(CC) -O2 -g -pthread $< -o $@
$(BUILD)/$(SERVICES)/%: $(SERVICES)/%.cc
	@mkdir -p $(@D)
	$(CXX) -std=c++17 -O2 -g -pthread $< -o $@
$(BUILD)/$(SERVICES)/%: $(SERVICES)/%.rs
	@mkdir -p $(@D)
	MAKEFLAGS= $(or $(RUSTC),rustc) -O -g -A dead_code $< -o $@

CI_PACKAGES += gdb rustc jq
CI_TARGETS += test-fields
.PHONY: test-fields
test-fields: $(LIBRARY) $(COMMAND) $(BUILT_SERVICES)
	test/profile/command/scan/fields/named_fields.sh $(abspath $(BUILD))
