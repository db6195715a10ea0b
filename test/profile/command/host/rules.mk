$(addprefix $(BUILD)/test/profile/command/host/,top_test save_test processes_test): | \
    $(COMMAND) $(LIBRARY)
TEST_PACKAGES += tmux
$(BUILD)/test/profile/command/host/cgroup_test: $(call objects,profile/command/command.c \
    profile/command/host/cgroup.c)
$(BUILD)/test/profile/command/host/processes_test: | \
    $(BUILD)/test/profile/command/serve/programs/master
