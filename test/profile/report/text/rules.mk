# What the tests of the text report share, and their stripped library.
TEXT_TESTS := $(BUILD)/test/profile/report/text

FIXTURE_TESTS := $(patsubst %,$(TEXT_TESTS)/%_test,findings format names scan sites)
$(FIXTURE_TESTS): $(TEXT_TESTS)/fixture.o
$(FIXTURE_TESTS) $(patsubst %,$(TEXT_TESTS)/%_test,examples known_answers print): \
    $(TEXT_TESTS)/reading.o
$(TEXT_TESTS)/plugins/stripped.so: private EXTRA_FLAGS = -s
$(TEXT_TESTS)/examples_test: | $(LIBRARY)
