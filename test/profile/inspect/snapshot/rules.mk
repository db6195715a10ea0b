$(BUILD)/test/profile/inspect/snapshot/estimator_test: $(SNAPSHOT_OBJECTS)
