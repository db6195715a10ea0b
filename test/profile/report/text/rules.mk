# What the tests of the text report share, and their stripped library.
TEXT_TESTS := $(BUILD)/test/profile/report/text

$(addprefix $(TEXT_TESTS)/,format_test names_test sites_test): $(TEXT_TESTS)/fixture.o
$(addprefix $(TEXT_TESTS)/,examples_test format_test known_answers_test print_test sites_test): \
    $(TEXT_TESTS)/reading.o
$(TEXT_TESTS)/plugins/stripped.so: private EXTRA_FLAGS = -s
$(TEXT_TESTS)/examples_test: | $(LIBRARY)
