# The unwinder's tests link the unwinder alone into their programs, in many ways.
UNWIND_TESTS := $(BUILD)/test/profile/record/unwind
UNWINDER := $(filter $(BUILD)/objects/profile/record/unwind/%,$(OBJECTS)) $(call objects,alloc/base/lock.c \
    alloc/base/metadata.c alloc/base/os.c alloc/base/kernel.c alloc/base/pool.c alloc/pages/purge.c alloc/pages/release.c alloc/pages/segment.c alloc/pages/slab_map.c \
    profile/support/arena.c profile/support/collections.c profile/support/options.c)
ORACLE := $(UNWIND_TESTS)/oracle.o
TEST_PACKAGES += git python3 sqlite3

$(ORACLE): private EXTRA_FLAGS = -fPIC
$(addprefix $(UNWIND_TESTS)/,agreement_test capture_concurrent_test hostile_stacks_test \
    modules_test): $(ORACLE) $(UNWIND_TESTS)/chain.o
$(UNWIND_TESTS)/hostile_stacks_test: $(UNWIND_TESTS)/odd_frames.o
$(UNWIND_TESTS)/hostile_stacks_test: private EXTRA_LIBRARIES = -Wl,-z,now

$(UNWIND_TESTS)/plugins/checking_malloc.so: $(ORACLE) $(UNWINDER)
$(UNWIND_TESTS)/plugins/checking_malloc.so: private EXTRA_LIBRARIES = $(ORACLE) $(UNWINDER) $(CFLAGS)

SELF_CHECK := $(UNWIND_TESTS)/programs/self_check
SELF_CHECK_VARIANTS := $(addprefix $(SELF_CHECK).,no_pie static_pie no_index hardened)
self_check.no_pie := -no-pie
self_check.static_pie := -static-pie
self_check.no_index := -static -Wl,--no-eh-frame-hdr
self_check.hardened := -fno-omit-frame-pointer -fstack-clash-protection \
    $(if $(findstring aarch64,$(shell $(CC) -dumpmachine)),-mbranch-protection=pac-ret,-fcf-protection)
$(SELF_CHECK): $(ORACLE) $(UNWIND_TESTS)/chain.o $(UNWINDER)
$(SELF_CHECK): private EXTRA_FLAGS = $(CFLAGS)
$(SELF_CHECK_VARIANTS): $(addprefix test/profile/record/unwind/,programs/self_check.c chain.c) $(ORACLE) \
    $(UNWINDER)
	@mkdir -p $(@D)
	$(CC) $(TEST_FLAGS) $(CFLAGS) -fPIE $($(@F)) $^ -o $@
$(UNWIND_TESTS)/agreement_test: | $(SELF_CHECK_VARIANTS)

RELAY_VARIANTS := $(addprefix $(UNWIND_TESTS)/plugins/relay.,wide.so no_id.so wide_no_id.so)
relay.wide.so := -Wl,--build-id -DFRAME_SIZE=1024
relay.no_id.so := -Wl,--build-id=none
relay.wide_no_id.so := -Wl,--build-id=none -DFRAME_SIZE=1024
$(UNWIND_TESTS)/plugins/relay.so: private EXTRA_FLAGS = -Wl,--build-id
$(RELAY_VARIANTS): test/profile/record/unwind/plugins/relay.c $(SETTINGS)
	@mkdir -p $(@D)
	$(CC) $(PROGRAM_FLAGS) -shared -fPIC $($(@F)) $< -o $@
$(UNWIND_TESTS)/modules_test: | $(RELAY_VARIANTS)

# Seeds are .eh_frame_hdr and .eh_frame, as they lie in memory.
FUZZ_SEEDS_eh_frame := $(addprefix $(UNWIND_TESTS)/,chain.tables odd_frames.tables)
$(FUZZ_SEEDS_eh_frame): $(BUILD)/%.tables: %.c
	@mkdir -p $(@D)
	$(CC) $(TEST_FLAGS) -O2 -fexceptions -shared -fPIC $< -o $@.so
	objcopy -O binary -j .eh_frame_hdr -j .eh_frame $@.so $@
$(BUILD)/test/fuzz/eh_frame_fuzz: private EXTRA_LIBRARIES = -Wl,--wrap=pfa_window_move
