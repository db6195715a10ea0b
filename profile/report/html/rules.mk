# Every process carries the page, so it is embedded without its comments, and packed.
PAGE_FOLDER := $(BUILD)/page
PAGE_FLAGS := -DPAGE_FOLDER='"$(PAGE_FOLDER)"'
PAGE_SOURCES := $(call find,profile/report/html,%.html %.css %.js %.sed %.mk)
PAGE_STYLES := theme layout charts tables
# The scripts share one scope. main.js starts the page, so it comes after all of these.
PAGE_SCRIPTS := words data/routines data/snapshot data/sums dom state/store state/views \
    state/scope tables/table tables/labels tables/columns tables/details flame/tree flame/search \
    flame/canvas flame/captions flame/graph controls sections/summary sections/faults \
    sections/timeline sections/moment sections/sites sections/owners sections/histogram \
    sections/memory sections/modules
COMMAND_SCRIPTS := data/scan sections/holders sections/host
compacted = sed -f profile/report/html/compact.sed $(addprefix profile/report/html/,$1)

$(PAGE_FOLDER)/page.html: $(PAGE_SOURCES)
	@mkdir -p $(@D)
	set -e; exec >$@; \
	$(call compacted,page/head.html); echo '<style>'; \
	$(call compacted,$(PAGE_STYLES:%=page/%.css)); echo '</style>'; \
	$(call compacted,page/body.html); \
	printf "<script id='snapshot' type='application/json'>\n\0</script>\n<script>'use strict';\n"; \
	$(call compacted,$(PAGE_SCRIPTS:%=scripts/%.js)); printf '\0'; \
	$(call compacted,scripts/main.js); echo '</script></body></html>'

$(PAGE_FOLDER)/page.html.gz: $(PAGE_FOLDER)/page.html
	gzip -9n <$< >$@

$(PAGE_FOLDER)/command.js: $(PAGE_SOURCES)
	@mkdir -p $(@D)
	$(call compacted,$(COMMAND_SCRIPTS:%=scripts/%.js)) >$@

EMBEDDING_OBJECTS := $(call objects,profile/report/html/html.c \
    profile/command/rendering/command_parts.c)
$(EMBEDDING_OBJECTS): $(PAGE_FOLDER)/page.html.gz $(PAGE_FOLDER)/command.js
$(EMBEDDING_OBJECTS): private LIBRARY_FLAGS += $(PAGE_FLAGS)
TIDY_FLAGS += $(PAGE_FLAGS)
