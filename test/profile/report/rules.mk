# The formats are read back by the tools that users open them with. Without Go, which is large,
# the pprof tests are skipped.
TEST_PACKAGES += jq
CI_PACKAGES += golang-go
