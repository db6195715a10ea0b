$(BUILD)/test/alloc/base/programs/read_clock: $(call objects,alloc/base/kernel.c)
$(BUILD)/test/alloc/base/programs/read_clock: private EXTRA_LIBRARIES = $(CFLAGS) $(LIBC_PARTS)
