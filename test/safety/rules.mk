# Each source in a folder here is a program of scenarios, which safety_test runs under preload.
SAFETY := $(BUILD)/test/safety
SAFETY_SOURCES := $(filter-out test/safety/plugins/%,$(wildcard test/safety/*/*.c test/safety/*/*.cc))
SAFETY_PRELOADED := $(call built,$(SAFETY_SOURCES))
# Where the order of start-up matters, a program also runs fully static, and beside a library that
# takes the first place among the constructors.
SAFETY_ORDERED := $(SAFETY)/lifecycle/allocate_before_and_after_main $(SAFETY)/fork/fork_handlers_allocate
SAFETY_DISPLACED := $(SAFETY_ORDERED:=.displaced)
SAFETY_STATIC := $(addsuffix .static,$(SAFETY_ORDERED) $(SAFETY)/lifecycle/allocate_in_unusual_threads)
SAFETY_PROGRAMS := $(SAFETY_PRELOADED) $(SAFETY_STATIC) $(SAFETY_DISPLACED)
SAFETY_FLAGS := -DIS_EMULATED=$(if $(RUNNER),true,false) \
    -DSAFETY_PROGRAMS='"$(SAFETY_PROGRAMS:$(SAFETY)/%=%)"'
TIDY_FLAGS += $(SAFETY_FLAGS)

# Without -fno-builtin the compiler drops allocations whose result it can foresee.
$(SAFETY_PRELOADED:=.o): private EXTRA_FLAGS = -fno-builtin
$(SAFETY)/support.o: private EXTRA_FLAGS = -fno-builtin $(SAFETY_FLAGS)

SAFETY_LINK = $(if $(wildcard $(<:$(BUILD)/%.o=%.cc)),$(CXX),$(CC)) $(CFLAGS) $(LDFLAGS) -pthread

# -z now: an ifunc resolver calls libc. -rdynamic: some programs stand in for mmap and its kin.
$(SAFETY_PRELOADED): %: %.o $(SAFETY)/support.o
	$(SAFETY_LINK) -Wl,-z,now -rdynamic $^ -o $@

$(SAFETY_STATIC): %.static: %.o $(SAFETY)/support.o $(ARCHIVE)
	$(SAFETY_LINK) -static -Wl,--eh-frame-hdr $^ -o $@

$(SAFETY)/plugins/initialized_first.so: private EXTRA_FLAGS = -Wl,-z,initfirst
$(SAFETY_DISPLACED): %.displaced: %.o $(SAFETY)/support.o $(SAFETY)/plugins/initialized_first.so
	$(SAFETY_LINK) $(filter %.o,$^) -L$(SAFETY)/plugins -Wl,-rpath,$(abspath $(SAFETY)/plugins) \
	    -Wl,--no-as-needed -l:initialized_first.so -o $@

$(SAFETY)/safety_test.o: $(SAFETY_SOURCES) test/safety/rules.mk
$(SAFETY)/safety_test.o: private EXTRA_FLAGS = $(SAFETY_FLAGS)
$(SAFETY)/safety_test: | $(SAFETY_PROGRAMS)
