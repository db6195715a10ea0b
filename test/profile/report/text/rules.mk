# What the tests of the text report share, and the libraries of their programs.
TEXT_TESTS := $(BUILD)/test/profile/report/text

$(addprefix $(TEXT_TESTS)/,format_test names_test sites_test): $(TEXT_TESTS)/fixture.o
$(addprefix $(TEXT_TESTS)/,format_test sites_test): $(TEXT_TESTS)/reading.o
