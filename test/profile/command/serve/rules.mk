SERVE_TESTS := $(BUILD)/test/profile/command/serve
HTTP_OBJECTS := $(call objects,$(addprefix profile/command/serve/,http.c connections.c listener.c))
FIGURE_OBJECTS := $(call objects,$(addprefix profile/command/serve/,counters.c metrics.c \
    scraped_profile.c) $(addprefix profile/command/growth/,catalog.c merge.c joined_faults.c sum.c))
SERVE_OBJECTS := $(HTTP_OBJECTS) $(FIGURE_OBJECTS) $(call objects,profile/command/command.c)

$(addprefix $(SERVE_TESTS)/,http_test figures_test) $(BUILD)/test/fuzz/http_fuzz: $(SERVE_OBJECTS)
$(addprefix $(SERVE_TESTS)/,figures_test serve_test): $(SERVE_TESTS)/scraper.o
$(SERVE_TESTS)/serve_test: | $(COMMAND) $(LIBRARY)
TEST_PACKAGES += curl

FUZZ_SEEDS_http := test/profile/command/serve/request.txt
# These free what libc allocated, and the sanitizer should see their buffers.
$(SERVE_OBJECTS) $(BUILD)/test/fuzz/http_fuzz.o: private override CPPFLAGS := \
    $(subst -include test/support/rename_allocator.h,,$(CPPFLAGS))

CI_PACKAGES += prometheus golang-go
CI_TARGETS += test-scrapers
.PHONY: test-scrapers
test-scrapers: $(COMMAND) $(LIBRARY) $(SERVE_TESTS)/programs/master
	test/profile/command/serve/real_scrapers.sh $(BUILD)
