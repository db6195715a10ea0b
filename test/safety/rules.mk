# Each source in a folder here is a program of scenarios, which safety_test runs under preload.
SAFETY := $(BUILD)/test/safety
SAFETY_SOURCES := $(filter-out test/safety/plugins/%,$(wildcard test/safety/*/*.c test/safety/*/*.cc))
SAFETY_PRELOADED := $(call built,$(SAFETY_SOURCES))
# Where the order of start-up matters, a program also runs fully static, and beside a library that
# takes the first place among the constructors.
SAFETY_ORDERED := $(SAFETY)/lifecycle/allocate_before_and_after_main $(SAFETY)/fork/fork_handlers_allocate
SAFETY_DISPLACED := $(SAFETY_ORDERED:=.displaced)
SAFETY_STATIC := $(addsuffix .static,$(SAFETY_ORDERED) $(SAFETY)/lifecycle/allocate_in_unusual_threads)
# Where the order of symbols matters, it also runs linked with the shared library and the archive.
SAFETY_BINDING := $(filter $(SAFETY)/binding/%,$(SAFETY_PRELOADED))
SAFETY_STATIC += $(SAFETY)/binding/own_malloc_wraps_libc_names.static
SAFETY_PROGRAMS := $(SAFETY_PRELOADED) $(SAFETY_STATIC) $(SAFETY_DISPLACED) \
    $(SAFETY_BINDING:=.linked_shared) $(SAFETY_BINDING:=.linked_archive)
SAFETY_FLAGS := -DIS_EMULATED=$(if $(RUNNER),true,false) \
    -DSAFETY_PROGRAMS='"$(SAFETY_PROGRAMS:$(SAFETY)/%=%)"'
TIDY_FLAGS += $(SAFETY_FLAGS)

# Without -fno-builtin the compiler drops allocations whose result it can foresee.
$(SAFETY_PRELOADED:=.o): private EXTRA_FLAGS = -fno-builtin
$(SAFETY)/support.o: private EXTRA_FLAGS = -fno-builtin $(SAFETY_FLAGS)

SAFETY_LIBRARIES := -lrt $(LIBC_PARTS)
SAFETY_LINK = $(if $(wildcard $(<:$(BUILD)/%.o=%.cc)),$(CXX),$(CC)) $(CFLAGS) $(LDFLAGS) -pthread

# For another glibc, whose files are in LOADER_FOLDER. The old kind of path also serves plugins.
USE_LOADER := $(foreach folder,$(LOADER_FOLDER), \
    -Wl,--disable-new-dtags,-rpath,$(folder),--dynamic-linker,$(folder)/ld-linux-x86-64.so.2)

# -z now: an ifunc resolver calls libc. -rdynamic: some programs stand in for mmap and its kin.
$(SAFETY_PRELOADED): %: %.o $(SAFETY)/support.o
	$(SAFETY_LINK) $(USE_LOADER) -Wl,-z,now -rdynamic $^ $(SAFETY_LIBRARIES) -o $@

$(SAFETY_STATIC): %.static: %.o $(SAFETY)/support.o $(ARCHIVE)
	$(SAFETY_LINK) -static -Wl,--eh-frame-hdr $^ $(SAFETY_LIBRARIES) -o $@

$(SAFETY_BINDING:=.linked_shared): %.linked_shared: %.o $(SAFETY)/support.o | $(LIBRARY)
	$(SAFETY_LINK) $(USE_LOADER) $^ $(USE_LIBRARY) $(SAFETY_LIBRARIES) -o $@

$(SAFETY_BINDING:=.linked_archive): %.linked_archive: %.o $(SAFETY)/support.o $(ARCHIVE)
	$(SAFETY_LINK) $(USE_LOADER) $^ $(SAFETY_LIBRARIES) -o $@

# Without a tail call, the plugin is its blocks' first frame.
$(SAFETY)/plugins/trading.so: private EXTRA_FLAGS = -fno-builtin -fno-optimize-sibling-calls -Wl,-z,lazy
$(SAFETY)/plugins/wrapping.so: private EXTRA_LIBRARIES = $(LIBC_PARTS)
$(SAFETY)/plugins/initialized_first.so: private EXTRA_FLAGS = -Wl,-z,initfirst
$(SAFETY_DISPLACED): %.displaced: %.o $(SAFETY)/support.o $(SAFETY)/plugins/initialized_first.so
	$(SAFETY_LINK) $(USE_LOADER) $(filter %.o,$^) -L$(SAFETY)/plugins -Wl,-rpath,$(abspath $(SAFETY)/plugins) \
	    -Wl,--no-as-needed -l:initialized_first.so $(SAFETY_LIBRARIES) -o $@

$(SAFETY)/safety_test.o: $(SAFETY_SOURCES) test/safety/rules.mk
$(SAFETY)/safety_test.o: private EXTRA_FLAGS = $(SAFETY_FLAGS)
$(SAFETY)/safety_test: | safety-programs
.PHONY: safety-programs
safety-programs: $(SAFETY_PROGRAMS) $(filter $(SAFETY)/%,$(PLUGINS)) $(LIBRARY)
