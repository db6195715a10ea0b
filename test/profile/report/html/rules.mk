# `make test-html` tries the page in headless Chromium, and `make lint-html` checks its scripts.
HTML_TESTS := test/profile/report/html
EXAMPLE_PAGE := $(BUILD)/$(HTML_TESTS)/programs/example_page
HTML_PAGES := $(BUILD)/$(HTML_TESTS)/pages
HTML_EXAMPLES := server sampled hostile bare large empty
HTML_SCRIPTS := $(call find,profile/report/html $(HTML_TESTS),%.js %.mjs)

$(EXAMPLE_PAGE): $(PARTS)
$(EXAMPLE_PAGE): private EXTRA_LIBRARIES = $(CFLAGS) $(LDFLAGS) $(PARTS)

$(HTML_EXAMPLES:%=$(HTML_PAGES)/%.html): $(HTML_PAGES)/%.html: $(EXAMPLE_PAGE)
	@mkdir -p $(@D)
	$< $* > $@

$(HTML_PAGES)/real_rate_%.html: $(BUILD)/$(HTML_TESTS)/programs/known_heap $(LIBRARY)
	@mkdir -p $(@D)
	PROFALLOC_SAMPLE_RATE=$* PROFALLOC_SEED=1 $< > $@

.PHONY: test-html lint-html
test-html: $(patsubst %,$(HTML_PAGES)/%.html,$(HTML_EXAMPLES) real_rate_1 real_rate_16k)
	PAGES=$(HTML_PAGES) timeout --verbose 600 node $(HTML_TESTS)/browser/main.mjs

# Debian's eslint finds its modules unaided only under Debian's own build of node.
lint-html:
	clang-format --dry-run --Werror $(HTML_SCRIPTS)
	tsc --project profile/report/html/jsconfig.json
	tsc --project $(HTML_TESTS)/browser/jsconfig.json
	NODE_PATH=/usr/share/nodejs eslint --format unix \
	    --config profile/report/html/.eslintrc.json $(HTML_SCRIPTS)

CI_TARGETS += test-html
LINT_TARGETS += lint-html
CI_PACKAGES += chromium nodejs eslint node-typescript
