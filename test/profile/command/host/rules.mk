$(addprefix $(BUILD)/test/profile/command/host/,top_test save_test processes_test): | \
    $(COMMAND) $(LIBRARY)
TEST_PACKAGES += tmux
