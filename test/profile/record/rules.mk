RECORD_TESTS := $(BUILD)/test/profile/record

$(RECORD_TESTS)/threads_test: | $(RECORD_TESTS)/programs/named_threads.static
$(addprefix $(RECORD_TESTS)/,history_test history_concurrent_test): \
    $(RECORD_TESTS)/routes.o
# Every turn of a route must be a frame.
$(RECORD_TESTS)/routes.o: private EXTRA_FLAGS = -fno-optimize-sibling-calls
