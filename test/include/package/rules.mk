# These tests install what `make` builds, and link against it as users do.
TEST_PACKAGES += cmake lld pkg-config
$(addprefix $(BUILD)/test/include/package/,exports_test install_test): | all
$(BUILD)/test/profile/command/help_test: | $(COMMAND)

# Each way to adopt the library, taken from outside the checkout as a newcomer would.
CI_TARGETS += test-cargo test-cmake test-deb
CI_PACKAGES += git cargo rust-clippy rustfmt
CI_PACKAGES += debhelper lintian man-db bash-completion zsh fish systemd curl
ROUTES := test/include/package/routes

.PHONY: test-cargo test-cmake test-deb
test-cargo: all
	$(ROUTES)/cargo_project.sh $(BUILD)

test-cmake:
	$(ROUTES)/cmake_project.sh $(BUILD)

# It needs root, for its namespaces.
test-deb: deb
	$(ROUTES)/debian_packages.sh $(BUILD)

LINT_TARGETS += lint-package-scripts
.PHONY: lint-package-scripts
lint-package-scripts:
	shellcheck include/package/completions/profalloc.bash include/package/debian/profalloc.p*rm
