# Installs into a scratch prefix and profiles real programs from there, as a user would.
CI_TARGETS += test-installed
CI_PACKAGES += python3 g++ redis-server redis-tools golang-go chromium man-db

.PHONY: test-installed
test-installed: all
	$(RM) -r $(BUILD)/installed
	$(MAKE) install PREFIX=$(abspath $(BUILD))/installed LDCONFIG=true
	test/installed/real_programs.sh $(abspath $(BUILD))/installed
