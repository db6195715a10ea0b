# `make test-suites` runs other people's programs on the library; SUITES="redis git" picks some.
# `make soak` runs a mixed load for SOAK_SECONDS, with default sampling or at SOAK_RATE.
SUITES ?= cpython sqlite git gcc redis php nginx postgresql stress_ng
SOAK_SECONDS ?= 600
CI_PACKAGES += python3 libpython3.11-testsuite stress-ng redis-server redis-tools sqlite3 git
CI_PACKAGES += php-cli nginx postgresql curl systemd libseccomp-dev
CI_TARGETS += test-service-filter test-suites

CONFINE := $(BUILD)/test/suites/confine
$(CONFINE): $(CONFINE).o
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -lseccomp -o $@

.PHONY: test-suites test-service-filter soak $(SUITES:%=test-suite/%)
test-suites: $(SUITES:%=test-suite/%)
	@echo "Every result equals glibc's."

test-suite/nginx: $(CONFINE)
$(SUITES:%=test-suite/%): test-suite/%: $(LIBRARY)
	CONFINE=$(abspath $(CONFINE)) test/suites/compare.sh $(LIBRARY) $*

test-service-filter: all $(CONFINE)
	CONFINE=$(abspath $(CONFINE)) test/suites/service_filter.sh $(COMMAND)

SOAK := $(BUILD)/test/suites/soak
$(SOAK).o: private EXTRA_FLAGS = -fno-builtin
$(SOAK): $(SOAK).o $(BUILD)/test/safety/support.o
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread $^ -o $@

soak: $(SOAK) $(LIBRARY)
	$(SOAK_RATE:%=PROFALLOC_SAMPLE_RATE=%) LD_PRELOAD=$(abspath $(LIBRARY)) $< rss_stays_flat $(SOAK_SECONDS)
