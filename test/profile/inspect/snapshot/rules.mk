$(BUILD)/test/profile/inspect/snapshot/estimator_test: $(SNAPSHOT_OBJECTS) \
    $(addprefix $(BUILD)/test/profile/inspect/snapshot/,drawn_heaps.o snapshot_rules.o)
