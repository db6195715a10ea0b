# Builds and installs the library and the command. docs/building.md lists targets and settings.
BUILD ?= build
CFLAGS ?= -O2 -g

WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wvla
PROJECT_FLAGS := -std=gnu11 -D_GNU_SOURCE -I. -Iinclude $(WARNINGS)
LIBRARY_FLAGS := $(PROJECT_FLAGS) -fPIC -fvisibility=hidden -fno-plt -fasynchronous-unwind-tables

# $(call find,FOLDERS,PATTERN) lists the paths at any depth that match a pattern such as %.c.
find = $(sort $(foreach path,$(wildcard $(1:=/*)),$(filter $2,$(path)) $(call find,$(path),$2)))
# $(call mentioning,TEXT,FILES) lists the files that contain the text.
mentioning = $(foreach path,$2,$(if $(findstring $1,$(file <$(path))),$(path)))

SOURCES := $(filter-out profile/command/%,$(call find,alloc profile,%.c))
OBJECTS := $(SOURCES:%.c=$(BUILD)/objects/%.o)
# Only the sources that look at PFA_ARCHIVE are compiled a second time.
ARCHIVE_SOURCES := $(call mentioning,PFA_ARCHIVE,$(SOURCES))
ARCHIVE_OBJECTS := $(ARCHIVE_SOURCES:%.c=$(BUILD)/objects/%.archive.o) \
    $(filter-out $(ARCHIVE_SOURCES:%.c=$(BUILD)/objects/%.o),$(OBJECTS))
LIBRARY := $(BUILD)/libprofalloc.so
ARCHIVE := $(BUILD)/libprofalloc.a

.DELETE_ON_ERROR:
.SUFFIXES:
.PHONY: all clean
all: $(LIBRARY) $(ARCHIVE)

COMPILE_LIBRARY = $(CC) $(LIBRARY_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/objects/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE_LIBRARY)

$(BUILD)/objects/%.archive.o: %.c
	@mkdir -p $(@D)
	$(COMPILE_LIBRARY) -DPFA_ARCHIVE

$(LIBRARY): $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-z,initfirst,-z,now,-z,nodelete $(OBJECTS) -o $@

$(ARCHIVE): $(ARCHIVE_OBJECTS)
	$(RM) $@
	$(AR) qcs $@ $(ARCHIVE_OBJECTS)

clean:
	$(RM) -r $(BUILD)

include test/test.mk
include $(call find,alloc profile test docs,%/rules.mk)
-include bench/bench.mk $(call find,$(BUILD)/objects $(BUILD)/test,%.d)
