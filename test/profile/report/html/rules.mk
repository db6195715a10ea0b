# `make test-html` tries the page in headless browsers, and `make lint-html` checks its scripts.
HTML_TESTS := test/profile/report/html
EXAMPLE_PAGE := $(BUILD)/$(HTML_TESTS)/programs/example_page
HTML_PAGES := $(BUILD)/$(HTML_TESTS)/pages
HTML_EXAMPLES := server sampled hostile bare large empty paths freed unsampled scanned core early \
    unrolled incident cyclic foreign faulty scripts
HTML_BROWSERS ?= chromium firefox
HTML_SCRIPTS := $(call find,profile/report/html $(HTML_TESTS),%.js %.mjs)

$(EXAMPLE_PAGE): $(SNAPSHOT_OBJECTS) $(PARTS)
$(EXAMPLE_PAGE): private EXTRA_LIBRARIES = $(CFLAGS) $(LDFLAGS) $(PARTS)

$(HTML_EXAMPLES:%=$(HTML_PAGES)/%.html): $(HTML_PAGES)/%.html: $(EXAMPLE_PAGE)
	@mkdir -p $(@D)
	$< $* > $@

$(HTML_PAGES)/real_rate_%.html: $(BUILD)/$(HTML_TESTS)/programs/known_heap $(LIBRARY)
	@mkdir -p $(@D)
	PROFALLOC_SAMPLE_RATE=$* PROFALLOC_SEED=1 $< > $@

.PHONY: $(HTML_BROWSERS:%=test-html/%) test-html lint-html
test-html: $(HTML_BROWSERS:%=test-html/%)

# Debian's modules are found unaided only by Debian's own build of node.
DEBIAN_MODULES := NODE_PATH=/usr/share/nodejs

$(HTML_BROWSERS:%=test-html/%): test-html/%: \
    $(patsubst %,$(HTML_PAGES)/%.html,$(HTML_EXAMPLES) real_rate_1 real_rate_16k)
	$(DEBIAN_MODULES) PAGES=$(HTML_PAGES) timeout --verbose 600 node $(HTML_TESTS)/browser/main.mjs $*

lint-html:
	clang-format --dry-run --Werror $(HTML_SCRIPTS)
	tsc --project profile/report/html/jsconfig.json
	tsc --project $(HTML_TESTS)/browser/jsconfig.json
	$(DEBIAN_MODULES) eslint --format unix \
	    --config profile/report/html/.eslintrc.json $(HTML_SCRIPTS)

CI_TARGETS += test-html
LINT_TARGETS += lint-html
CI_PACKAGES += chromium firefox-esr nodejs node-ws eslint node-typescript
