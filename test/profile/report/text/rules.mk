# What the tests of the text report share, and their stripped library.
TEXT_TESTS := $(BUILD)/test/profile/report/text

FIXTURE_TESTS := $(patsubst %,$(TEXT_TESTS)/%_test,findings text escaping scan sites)
$(FIXTURE_TESTS): $(TEXT_TESTS)/fixture.o $(SNAPSHOT_OBJECTS)
$(FIXTURE_TESTS) $(patsubst %,$(TEXT_TESTS)/%_test,agreement examples first_row known_answers print \
    random_heaps): \
    $(TEXT_TESTS)/reading.o
$(TEXT_TESTS)/plugins/stripped.so: private EXTRA_FLAGS = -s
$(TEXT_TESTS)/examples_test $(TEXT_TESTS)/first_row_test $(TEXT_TESTS)/random_heaps_test: \
    | $(LIBRARY) $(COMMAND)

CI_PACKAGES += rustc
CI_TARGETS += test-rust-first-row

$(TEXT_TESTS)/programs/guilty_rust: test/profile/report/text/programs/guilty_rust.rs
	@mkdir -p $(@D)
	MAKEFLAGS= rustc --edition 2021 -O -g $< -o $@

.PHONY: test-rust-first-row
test-rust-first-row: $(TEXT_TESTS)/first_row_test $(TEXT_TESTS)/programs/guilty_rust
	$< guilty_rust.rs
