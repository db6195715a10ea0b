$(BUILD)/test/profile/inspect/target/layout_test: \
    $(call objects,$(wildcard profile/command/attach/*.c)) $(SNAPSHOT_OBJECTS)

# Today's command reads release 1.0.0, whose library is built from the repository's history.
FIRST_RELEASE := 11f0e45f330d49a7f67603399be7fc5cba0c4339
FIRST_LIBRARY := $(BUILD)/first-release/libprofalloc.so
KNOWN_HEAP := $(BUILD)/test/profile/inspect/target/programs/known_heap
CI_PACKAGES += git gdb jq
CI_TARGETS += test-first-release

$(FIRST_LIBRARY):
	mkdir -p $(@D)/source
	git -c safe.directory='$(CURDIR)' archive --output=$(@D)/source.tar $(FIRST_RELEASE)
	tar -xf $(@D)/source.tar -C $(@D)/source
	$(MAKE) -C $(@D)/source BUILD=build WERROR= CFLAGS=-O1 build/libprofalloc.so
	cp $(@D)/source/build/libprofalloc.so $@

.PHONY: test-first-release
test-first-release: $(COMMAND) $(FIRST_LIBRARY) $(KNOWN_HEAP)
	test/profile/inspect/target/first_release.sh $(abspath $^)
