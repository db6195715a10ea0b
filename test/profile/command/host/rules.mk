$(addprefix $(BUILD)/test/profile/command/host/,top_test save_test processes_test): | \
    $(COMMAND) $(LIBRARY)
TEST_PACKAGES += tmux
$(BUILD)/test/profile/command/host/cgroup_test: $(call objects,profile/command/command.c \
    profile/command/host/cgroup.c)
$(BUILD)/test/profile/command/host/processes_test: | \
    $(BUILD)/test/profile/command/serve/programs/master

# It starts a thousand processes, so it runs once and not in each configuration.
CI_TARGETS += test-crowded-host
.PHONY: test-crowded-host
test-crowded-host: $(COMMAND) $(LIBRARY) $(BUILD)/test/profile/command/host/programs/hog
	unshare --pid --fork --mount-proc --kill-child test/profile/command/host/crowded_host.sh $(BUILD)
