# Otherwise the compiler removes the malloc and free pairs that these tests are about.
$(BUILD)/test/alloc/%_test.o: EXTRA_FLAGS += -fno-builtin
$(BUILD)/test/profile/record/%_test.o: EXTRA_FLAGS += -fno-builtin
