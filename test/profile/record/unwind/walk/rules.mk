# The stack depot keeps its records in pools.
UNWINDER += $(call objects,alloc/base/pool.c)
$(UNWIND_TESTS)/plugins/checking_malloc.so $(SELF_CHECK) $(SELF_CHECK_VARIANTS): \
    $(call objects,alloc/base/pool.c)
