# The programs for operator new, built against each kind of C++ runtime.
NEW_SOURCES := test/alloc/entry/new/programs
NEW_PROGRAMS := $(BUILD)/$(NEW_SOURCES)
NEW_VARIANTS := $(addprefix $(NEW_PROGRAMS)/,exhaustion.plugin exhaustion.own-runtime-plugin \
    exhaustion.static-runtime catch_base.static-runtime replacing.arrays)
# Only the host's libc++ is installed.
ifeq ($(RUNNER),)
NEW_VARIANTS += $(addprefix $(NEW_PROGRAMS)/exhaustion.,libcxx libcxx-plugin)
TEST_PACKAGES += libc++1
endif

WITH_LIBCXX := -nodefaultlibs -l:libc++.so.1 -l:libc++abi.so.1 -l:libunwind.so.1 -lc
$(NEW_PROGRAMS)/%plugin: private EXTRA_FLAGS = -shared -fPIC
$(NEW_PROGRAMS)/%.arrays: private EXTRA_LIBRARIES = -DREPLACE_ARRAYS
$(NEW_PROGRAMS)/%.own-runtime-plugin: private EXTRA_LIBRARIES = -static-libstdc++
$(NEW_PROGRAMS)/%.static-runtime: private EXTRA_LIBRARIES = -static-libstdc++ $(USE_LIBRARY)
$(NEW_PROGRAMS)/%.libcxx $(NEW_PROGRAMS)/%.libcxx-plugin: private EXTRA_LIBRARIES = $(WITH_LIBCXX)

$(foreach path,$(NEW_VARIANTS),$(eval $(path): $(NEW_SOURCES)/$(basename $(notdir $(path))).cc))
$(NEW_VARIANTS): $(SETTINGS) | $(LIBRARY)
	@mkdir -p $(@D)
	$(CXX) $(TEST_CXX_FLAGS) $(PROGRAM_FLAGS) $(EXTRA_FLAGS) $(filter %.cc,$^) $(EXTRA_LIBRARIES) -o $@

$(BUILD)/test/alloc/entry/new/runtime_test: | $(NEW_VARIANTS) \
    $(addprefix $(NEW_PROGRAMS)/,exhaustion.static catch_base.static replacing.static)
