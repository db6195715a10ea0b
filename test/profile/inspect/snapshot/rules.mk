$(BUILD)/test/profile/inspect/snapshot/estimator_test: $(SNAPSHOT_OBJECTS) \
    $(call objects,profile/command/growth/sum.c)
