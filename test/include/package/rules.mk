# These tests install what `make` builds, and link against it as users do.
TEST_PACKAGES += cmake lld pkg-config
$(addprefix $(BUILD)/test/include/package/,exports_test install_test): | all
