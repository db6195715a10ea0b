# Builds the library and the command. docs/building.md lists the targets and the settings.
BUILD ?= build
CFLAGS ?= -O2 -g

# `make SETTING=... && sudo make install` installs what was built, not a rebuild without it.
SETTINGS := $(BUILD)/settings/compiler.mk
RATE_SETTING := $(BUILD)/settings/rate.mk
ifeq ($(MAKECMDGOALS),install)
$(foreach path,$(SETTINGS) $(RATE_SETTING),$(eval $(file <$(path))))
endif

WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wvla \
    $(WERROR)
PROJECT_FLAGS := -std=gnu11 -D_GNU_SOURCE -I. -Iinclude -include alloc/base/older_glibc.h $(WARNINGS)
LIBRARY_FLAGS := $(PROJECT_FLAGS) -fPIC -fvisibility=hidden -fno-plt -fasynchronous-unwind-tables \
    -fdata-sections -DPFA_IN_LIBRARY
# Parts of glibc that are libraries of their own before 2.34, and empty since.
LIBC_PARTS := -lpthread -ldl

# $(call find,FOLDERS,PATTERNS) lists the paths at any depth that match a pattern such as %.c.
find = $(sort $(foreach path,$(wildcard $(1:=/*)),$(filter $2,$(path)) $(call find,$(path),$2)))
# $(call mentioning,TEXT,FILES) lists the files that contain the text.
mentioning = $(if $2,$(shell grep -lF -e '$1' $2))
# $(call quoted,TEXT) is one word for the shell.
quoted = '$(subst ','\'',$1)'
objects = $(patsubst %.c,$(BUILD)/objects/%.o,$1)

version_part = $(shell sed -n 's/^.define PROFALLOC_VERSION_$1 //p' include/profalloc.h)
MAJOR := $(call version_part,MAJOR)
VERSION := $(MAJOR).$(call version_part,MINOR).$(call version_part,PATCH)
SONAME := libprofalloc.so.$(MAJOR)

SOURCES := $(filter-out profile/command/%,$(call find,alloc profile,%.c))
OBJECTS := $(call objects,$(SOURCES))
# Only the sources that look at PFA_ARCHIVE are compiled a second time.
ARCHIVE_SOURCES := $(call mentioning,PFA_ARCHIVE,$(SOURCES))
ARCHIVE_OBJECTS := $(call objects,$(ARCHIVE_SOURCES:.c=.archive.c) \
    $(filter-out $(ARCHIVE_SOURCES),$(SOURCES)))
OPERATOR_OBJECTS := $(filter $(BUILD)/objects/alloc/entry/new/%,$(ARCHIVE_OBJECTS))
COMMAND_SOURCES := $(call find,profile/command,%.c)
COMMAND_OBJECTS := $(call objects,$(COMMAND_SOURCES))

LIBRARY := $(BUILD)/libprofalloc.so
ARCHIVE := $(BUILD)/libprofalloc.a
COMMAND := $(BUILD)/profalloc
# The objects as separate members, for programs that need only some of them.
PARTS := $(BUILD)/objects/parts.a

.DELETE_ON_ERROR:
.SUFFIXES:
.PHONY: all demo clean
all: $(LIBRARY) $(ARCHIVE) $(if $(COMMAND_OBJECTS),$(COMMAND))

ifneq ($(strip $(PROFALLOC_SAMPLE_RATE)),)
RATE := $(shell profile/runtime/options/build_rate.sh $(call quoted,$(PROFALLOC_SAMPLE_RATE)))
$(if $(RATE),,$(error PROFALLOC_SAMPLE_RATE=$(PROFALLOC_SAMPLE_RATE) is not a sample rate: give \
    a whole number of bytes below 2^64, such as 0, 1, 524288, 512k or 1MiB))
endif
# It is a build setting here, so it must not also reach the programs that make runs.
unexport PROFALLOC_SAMPLE_RATE
RATE_OBJECTS := $(call objects,$(call mentioning,PFA_BUILD_SAMPLE_RATE,$(SOURCES)))
RATE_OBJECTS += $(RATE_OBJECTS:.o=.archive.o)
$(RATE_OBJECTS): LIBRARY_FLAGS += $(RATE:%=-DPFA_BUILD_SAMPLE_RATE=%ULL)
$(RATE_OBJECTS): $(RATE_SETTING)

# Every process carries the code that writes reports, and few run it. So it is optimized for size,
# if at all, and the linker drops those of its functions that only the command calls.
SMALL_OBJECTS := $(filter $(addprefix $(BUILD)/objects/profile/,report/% inspect/symbols/% \
    inspect/outside/% inspect/snapshot/% runtime/dump/% runtime/options/% runtime/triggers/%), \
    $(OBJECTS) $(ARCHIVE_OBJECTS))
$(SMALL_OBJECTS): private SIZE_FLAGS := -ffunction-sections \
    $(if $(filter-out -O0 -Og,$(lastword $(filter -O%,$(CFLAGS)))),-Os)

COMPILE_LIBRARY = $(CC) $(LIBRARY_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@ $(SIZE_FLAGS)

$(BUILD)/objects/%.o: %.c $(SETTINGS)
	@mkdir -p $(@D)
	$(COMPILE_LIBRARY)

$(BUILD)/objects/%.archive.o: %.c $(SETTINGS)
	@mkdir -p $(@D)
	$(COMPILE_LIBRARY) -DPFA_ARCHIVE

# initfirst: other constructors allocate. now: lazy binding would run the loader inside malloc.
# nodelete: chunks and thread destructors outlive a dlclose. For the sort, see SPARSE_TABLE.
$(LIBRARY): include/package/exports.map $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME),--version-script=$< \
	    -Wl,-z,defs,-z,initfirst,-z,now,-z,nodelete,-z,relro,--sort-section=alignment,--gc-sections \
	    $(OBJECTS) $(LIBC_PARTS) -o $@
	ln -sf $(@F) $(@D)/$(SONAME)

# Two members. Any reference brings in the whole allocator, so that none of libc's is mixed in.
# The C++ operators are apart because they bring in parts of the C++ runtime.
$(ARCHIVE): $(ARCHIVE_OBJECTS)
	$(CC) -r -nostdlib $(filter-out $(OPERATOR_OBJECTS),$^) -o $(BUILD)/objects/profalloc.o
	$(CC) -r -nostdlib $(OPERATOR_OBJECTS) -o $(BUILD)/objects/operators.o
	$(RM) $@
	$(AR) qcsD $@ $(BUILD)/objects/profalloc.o $(BUILD)/objects/operators.o

$(PARTS): $(ARCHIVE_OBJECTS)
	$(RM) $@
	$(AR) qcsD $@ $^

# With libc first, the command keeps libc's malloc and threads, and so does not profile itself.
$(COMMAND): $(COMMAND_OBJECTS) $(PARTS)
	$(CC) $(CFLAGS) $(LDFLAGS) $(COMMAND_OBJECTS) $(LIBC_PARTS) -lc $(PARTS) $(LIBC_PARTS) -o $@

USE_LIBRARY := -L$(BUILD) -Wl,-rpath,$(call quoted,$(abspath $(BUILD))) \
    -Wl,--push-state,--no-as-needed -lprofalloc -Wl,--pop-state

$(BUILD)/demo: docs/examples/demo.c $(LIBRARY)
	$(CC) -O2 -g -Iinclude $< $(USE_LIBRARY) -o $@

demo: $(BUILD)/demo
	$<

clean:
	$(RM) -r $(BUILD)

include include/package/install.mk $(call find,alloc profile,%/rules.mk)
# A build for CMake or Cargo sees only the product's own folders.
ifneq ($(wildcard test),)
include include/package/debian/deb.mk
ifeq ($(words $(CURDIR)),1)
include test/test.mk $(call find,test bench docs,%/rules.mk) .ci/other_glibcs.mk .ci/checks.mk
else
.PHONY: deps test
deps test:
	$(error The tests name files by their full paths: move the checkout to a path without spaces)
endif
endif
-include $(call find,$(BUILD)/objects $(BUILD)/test,%.d)

# $(call record,FILE,VARIABLES) keeps their values in the file, as make would read them. The file
# is rewritten only when one changes, which rebuilds what depends on it.
hash := \#
assignment = $1 := $(subst $(hash),\$(hash),$(subst $$,$$$$,$(strip $($1))))
define record
ifneq ($$(strip $$(file <$1)),$$(strip $$(foreach name,$2,$$(call assignment,$$(name)))))
.PHONY: $1
endif
$1:
	@mkdir -p $$(@D)
	@printf '%s\n' $(subst $$,$$$$,$(foreach name,$2,$(call quoted,$(call assignment,$(name))))) >$$@
endef
$(eval $(call record,$(SETTINGS),CC CXX AR CPPFLAGS CFLAGS CXXFLAGS LDFLAGS RUNNER LIBRARY_FLAGS))
$(eval $(call record,$(RATE_SETTING),PROFALLOC_SAMPLE_RATE))
$(eval $(call record,$(LAYOUT_SETTING),LIBDIR_FROM_BINDIR))
