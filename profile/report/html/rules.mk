# Every process carries the page's files, so they are embedded without their comments.
PAGE_FOLDER := $(BUILD)/page
PAGE_FLAGS := -DPAGE_FOLDER='"$(PAGE_FOLDER)"'
PAGE_FILES := $(patsubst profile/report/html/%,$(PAGE_FOLDER)/%, \
    $(call find,profile/report/html,%.html %.css %.js))
EMBEDDING_OBJECTS := $(call objects,profile/report/html/html.c \
    profile/command/rendering/command_parts.c)

$(PAGE_FILES): $(PAGE_FOLDER)/%: profile/report/html/% profile/report/html/compact.sed
	@mkdir -p $(@D)
	sed -f profile/report/html/compact.sed $< >$@

$(EMBEDDING_OBJECTS): $(PAGE_FILES)
$(EMBEDDING_OBJECTS): private LIBRARY_FLAGS += $(PAGE_FLAGS)
TIDY_FLAGS += $(PAGE_FLAGS)
