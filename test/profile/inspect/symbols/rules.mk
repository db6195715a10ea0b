# The same plugin as users' builds leave it: stripped, split, rebuilt, and without a build id.
SYMBOLS := $(BUILD)/test/profile/inspect/symbols
OBJCOPY = $(shell $(CC) -print-prog-name=objcopy)
TABLE_BUILDS := $(addprefix $(SYMBOLS)/variants/,table.so other.so table_no_id.so other_no_id.so)
TABLE_SPLITS := $(addprefix $(SYMBOLS)/variants/,table.split table_no_id.split other.split \
    other_no_id.split)

$(TABLE_BUILDS): test/profile/inspect/symbols/plugins/table.c $(SETTINGS)
	@mkdir -p $(@D)
	$(CC) $(PROGRAM_FLAGS) -shared -fPIC $(if $(filter other%,$(@F)),-DLOADER=other_name) \
	    -Wl,--build-id=$(if $(findstring no_id,$(@F)),none,sha1) $< -o $@

$(TABLE_SPLITS): %.split: %.so
	$(OBJCOPY) --only-keep-debug $< $*.debug
	$(OBJCOPY) --strip-all --add-gnu-debuglink=$*.debug $< $@

$(SYMBOLS)/symbolize_test $(SYMBOLS)/elf_test: | $(TABLE_BUILDS) $(TABLE_SPLITS)
FUZZ_SEEDS_elf_symbols := $(TABLE_BUILDS) $(TABLE_SPLITS)
CI_PACKAGES += llvm

# addr2line 2.40 misses inlined frames in clang's DWARF 5.
$(SYMBOLS)/plugins/containers.so: EXTRA_FLAGS += $(if $(findstring clang,$(CXX)),-gdwarf-4)

# One seed for each symbol in the tests of Rust's and C++'s names.
FUZZ_SEEDS_function_names := $(SYMBOLS)/rust/seeds
$(FUZZ_SEEDS_function_names): test/profile/inspect/symbols/rust/rust_test.c \
    test/profile/inspect/symbols/cxx/cxx_test.c
	@mkdir -p $@
	sed 's/" HASH/17h0123456789abcdefE"/' $^ | grep -oE '"_[RZ][^"]+' | cut -c2- | tr '\n' '\0' | \
	    split -t '\0' -l 1 - $@/

# Debian's Python is older than perf maps.
PYTHON_WITH_NUMPY := $(abspath $(BUILD))/python/bin/python3.12
$(PYTHON_WITH_NUMPY):
	@mkdir -p $(BUILD)
	flock $(BUILD) micromamba create --quiet --yes --prefix $(@D:/bin=) --override-channels \
	    -c conda-forge python=3.12 numpy nomkl

CI_PACKAGES += nodejs default-jdk-headless golang-go
CI_TARGETS += test-runtimes
.PHONY: test-runtimes
test-runtimes: $(LIBRARY) $(COMMAND) | $(PYTHON_WITH_NUMPY)
	test/profile/inspect/symbols/runtimes/runtimes.sh $(BUILD) $(PYTHON_WITH_NUMPY)
$(SYMBOLS)/programs/small_jit: $(BUILD)/test/profile/record/unwind/odd_frames.o
$(BUILD)/test/profile/report/text/name_hints_test: $(BUILD)/test/profile/report/text/fixture.o \
    $(SNAPSHOT_OBJECTS)
$(SYMBOLS)/perf_map_test: | $(COMMAND) $(LIBRARY)
