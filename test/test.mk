# Builds and runs the tests: `make test`, or some of them: `make test ONLY=test/profile/record/unwind`.
#
#   test/**/NAME_test.c, .cc    a cmocka program, linked with the library's objects
#   test/**/programs/NAME.c     a plain program for the tests in the folder above to run;
#                               linked with the shared library if it includes profalloc.h
#   test/**/plugins/NAME.c      the same, built as NAME.so
#
# What a source becomes has the same path under $(BUILD). A rules.mk can add prerequisites to it,
# and set EXTRA_FLAGS and EXTRA_LIBRARIES for it. Prerequisites that end in .o are linked in.
CXXFLAGS ?= $(CFLAGS)
# What runs a cross-built program, such as qemu-aarch64.
RUNNER ?=
ONLY ?= test
# A rules.mk adds what its tests need, for `make deps` to install.
TEST_PACKAGES := libcmocka-dev g++ binutils

# cmocka gives every test a parameter that few need.
TEST_FLAGS := $(PROJECT_FLAGS) -Wno-unused-parameter -pthread \
    -DBUILD_DIRECTORY='"$(abspath $(BUILD))"'
TEST_CXX_FLAGS := -std=gnu++17 -fsized-deallocation $(filter-out -std=% %-prototypes,$(TEST_FLAGS))
PROGRAM_FLAGS := -O2 -g

TEST_TREE := $(call find,test,%.c %.cc)
built = $(addprefix $(BUILD)/,$(basename $1))
within = $(foreach path,$2,$(if $(filter %/$1/,$(dir $(path))),$(path)))
TEST_SOURCES := $(filter %_test.c %_test.cc,$(TEST_TREE))
PROGRAM_SOURCES := $(call within,programs,$(TEST_TREE))
PLUGIN_SOURCES := $(call within,plugins,$(TEST_TREE))
TESTS := $(call built,$(TEST_SOURCES))
PROGRAMS := $(call built,$(PROGRAM_SOURCES))
PLUGINS := $(addsuffix .so,$(call built,$(PLUGIN_SOURCES)))
SUPPORT := $(addsuffix .o,$(call built,$(filter-out %_test.c,$(wildcard test/support/*.c))))
# The parts of the command that load, join and show snapshots, which tests in several folders link.
SNAPSHOT_OBJECTS := $(call objects,profile/command/command.c \
    $(wildcard $(patsubst %,profile/command/%/*.c,saved growth rendering)))

# The compiler for a target, by the language of its source.
is_cxx = $(filter %.cc,$1)
test_compiler = $(if $(call is_cxx,$<),$(CXX) $(TEST_CXX_FLAGS),$(CC) $(TEST_FLAGS)) -MMD -MP
# Some tests read their own debug information.
test_options = $(CPPFLAGS) $(if $(call is_cxx,$<),$(CXXFLAGS),$(CFLAGS)) -g2 $(EXTRA_FLAGS)

define test_rules
$$(BUILD)/test/%.o: test/%.$1 $$(SETTINGS)
	@mkdir -p $$(@D)
	$$(test_compiler) $$(test_options) -c $$< -o $$@

$$(call built,$$(filter %.$1,$$(TEST_SOURCES))): $$(BUILD)/%: $$(BUILD)/%.o $$(SUPPORT) $$(PARTS)
	$$($2) $$(CFLAGS) $$(LDFLAGS) $$(EXTRA_FLAGS) -pthread $$(filter %.o,$$^) $$(PARTS) \
	    $$(EXTRA_LIBRARIES) $$(LIBC_PARTS) -lcmocka -lm -o $$@

$$(call built,$$(filter %.$1,$$(PROGRAM_SOURCES))): $$(BUILD)/%: %.$1 $$(SETTINGS)
	@mkdir -p $$(@D)
	$$(test_compiler) $$(PROGRAM_FLAGS) $$(EXTRA_FLAGS) $$< $$(filter %.o,$$^) \
	    $$(if $$(filter $$(LIBRARY),$$|),$$(USE_LIBRARY)) $$(EXTRA_LIBRARIES) -o $$@

$$(BUILD)/test/%.so: test/%.$1 $$(SETTINGS)
	@mkdir -p $$(@D)
	$$(test_compiler) $$(PROGRAM_FLAGS) $$(EXTRA_FLAGS) -shared -fPIC $$< $$(EXTRA_LIBRARIES) -o $$@

# Any program, fully static, for a rules.mk to ask for.
$$(BUILD)/test/%.static: test/%.$1 $$(ARCHIVE)
	@mkdir -p $$(@D)
	$$(test_compiler) -MF $$@.d $$(PROGRAM_FLAGS) $$(EXTRA_FLAGS) -static -Wl,--eh-frame-hdr $$< \
	    $$(ARCHIVE) $$(EXTRA_LIBRARIES) -o $$@
endef
$(eval $(call test_rules,c,CC))
$(eval $(call test_rules,cc,CXX))

SUPPORT_FLAGS := -DRUNNER='"$(RUNNER)"' -DC_COMPILER='"$(CC)"' -DCXX_COMPILER='"$(CXX)"'
$(SUPPORT): private EXTRA_FLAGS = $(SUPPORT_FLAGS)
$(call built,$(call mentioning,profalloc.h,$(PROGRAM_SOURCES))): | $(LIBRARY)
$(call built,$(call mentioning,preload,$(TEST_SOURCES)) \
    $(call mentioning,PRELOAD,$(TEST_SOURCES))): | $(LIBRARY)
$(foreach test,$(TESTS),$(eval $(test): | \
    $(filter $(dir $(test))programs/% $(dir $(test))plugins/%,$(PROGRAMS) $(PLUGINS))))

# A plain `make test` uses every core. A -j on the command line wins.
ifeq ($(MAKELEVEL) $(filter-out deps,$(MAKECMDGOALS)),0 test)
MAKEFLAGS += --jobs=$(shell nproc) --output-sync=target
endif

CHOSEN := $(filter $(addsuffix %,$(call built,$(ONLY))),$(TESTS))
# The longest starts first.
CHOSEN := $(filter %/safety_test,$(CHOSEN)) $(filter-out %/safety_test,$(CHOSEN))
.PHONY: deps test test-programs $(TESTS:=.run)
deps:
	@test/support/install_packages.sh $(sort $(TEST_PACKAGES))

# Everything is compiled after the settings, so this holds `make -j deps test` back.
$(SETTINGS): | $(filter deps,$(MAKECMDGOALS))

test-programs: $(CHOSEN)
test: $(CHOSEN:=.run)
	$(if $(strip $(CHOSEN)),@echo "All $(words $(CHOSEN)) test programs passed.",$(error No test's path starts with $(ONLY)))

# The watchdog's limit is far above what any test needs, even under emulation.
$(TESTS:=.run): %.run: %
	test/support/timed.sh $<.time timeout --foreground --verbose --signal=KILL 600 $(RUNNER) $<
