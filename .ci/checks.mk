# The checks that .ci/run adds to `make test`. Each other configuration has a folder in $(BUILD).
# A rules.mk can add to CI_PACKAGES, CI_TARGETS, LINT_TARGETS and TIDY_FLAGS.
CI_PACKAGES += clang clang-format clang-tidy libclang-rt-dev shellcheck \
    g++-aarch64-linux-gnu qemu-user libcmocka-dev:arm64 libstdc++6:arm64

# The longest come first, so that the processors end together.
LONGEST := test-aarch64 test-clang test-suites test-html test-other-glibcs test-ubsan test-tsan fuzz
CI_TARGETS := $(LONGEST) $(filter-out $(LONGEST),$(CI_TARGETS))

.PHONY: ci-deps ci format lint lint-format lint-layers lint-shell test-clang build-ubsan \
    test-ubsan test-tsan test-aarch64 fuzz

ci-deps:
	@test/support/install_packages.sh $(sort $(TEST_PACKAGES) $(CI_PACKAGES))

# make comes back to a target whose prerequisites were not ready only once it has started every
# other job. These would then run alone at the end, so each has a make of its own.
STAGED := test-aarch64 test-html test-other-glibcs test-ubsan bench-smoke test-deb test-fields \
    test-first-release test-runtimes test-scans
.PHONY: $(STAGED:%=ci/%)
ci: $(foreach target,$(CI_TARGETS),$(if $(filter $(STAGED),$(target)),ci/)$(target))
$(STAGED:%=ci/%): ci/%: | all test-programs
	$(MAKE) $*

# Every command for one of these adds its time to the target's file.
$(foreach target,lint build-other-glibcs build-ubsan $(CI_TARGETS), \
    $(eval $(target): SHELL = test/support/timed.sh $(BUILD)/$(target).time $(SHELL)))

# ---- Format and lint ----
CODE_FOLDERS := alloc profile include test bench docs
CODE := $(call find,$(CODE_FOLDERS),%.c %.cc %.h)
TIDY_TARGETS := $(addprefix tidy/,$(filter %.c %.cc,$(CODE)))
# Starting clang-tidy is a sixth of its time, so `lint` gives it all the C of a folder at once.
TIDY_FOLDERS := $(addprefix tidy-folder/,$(sort $(dir $(filter %.c,$(CODE)))))
TIDY_FLAGS += $(LAYOUT_FLAGS) $(SUPPORT_FLAGS)
# The analyzer gives up on a function after so many steps. Most need fewer. Those with loops use up
# any allowance, and at the default of 225,000 they take nine tenths of the time.
ANALYZER_STEPS ?= 30000
TIDY_FLAGS += -Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_STEPS)
.PHONY: $(TIDY_TARGETS) $(TIDY_FOLDERS)

format:
	@clang-format -i $(CODE)

lint: lint-format lint-layers lint-shell $(LINT_TARGETS)

lint-format:
	@clang-format --dry-run --Werror $(CODE)

lint-layers:
	@.ci/layers.sh

lint-shell:
	shellcheck .ci/run .ci/layers.sh $(call find,$(CODE_FOLDERS),%.sh)

# The other languages. The page's scripts and the crate have their checks beside their tests.
CI_PACKAGES += black flake8 mypy rustfmt rust-clippy golang-go default-jdk-headless eslint
LANGUAGES := python rust go java javascript
.PHONY: $(LANGUAGES:%=lint-%)
lint: $(LANGUAGES:%=lint-%)
PYTHON := /usr/bin/python3 -m

lint-python:
	$(PYTHON) black --quiet --check --diff --line-length 100 $(call find,$(CODE_FOLDERS),%.py)
	$(PYTHON) flake8 --max-line-length 100 $(call find,$(CODE_FOLDERS),%.py)
	$(PYTHON) mypy --strict --ignore-missing-imports --cache-dir $(BUILD)/mypy \
	    $(call find,bench profile,%.py)

# These programs hold data that they never read. Debian's Rust and the latest must both accept them,
# and their lints of style disagree.
CLIPPY_FLAGS := -Dwarnings -Adead_code -Aclippy::style -Aclippy::complexity -Aclippy::perf
RUST_PROGRAMS := $(call find,bench test/profile,%.rs)
lint-rust:
	rustfmt --check --edition 2021 $(RUST_PROGRAMS)
	$(foreach program,$(RUST_PROGRAMS),MAKEFLAGS= clippy-driver --edition 2021 --emit metadata \
	    --out-dir $(BUILD)/clippy $(CLIPPY_FLAGS) $(program) &&) true

GO_PROGRAMS := $(call find,test,%.go)
lint-go:
	! gofmt -d $(GO_PROGRAMS) | grep .
	$(foreach program,$(GO_PROGRAMS),go vet $(program) &&) true

JAVA_PROGRAMS := $(call find,test,%.java)
lint-java:
	clang-format --dry-run --Werror --style='{BasedOnStyle: Google, IndentWidth: 4}' $(JAVA_PROGRAMS)
	javac -Xlint:all -Werror -d $(BUILD)/javac $(JAVA_PROGRAMS)

NODE_PROGRAMS := $(filter-out $(HTML_SCRIPTS),$(call find,test,%.js))
lint-javascript:
	clang-format --dry-run --Werror --style=file:profile/report/html/scripts/.clang-format \
	    $(NODE_PROGRAMS)
	$(DEBIAN_MODULES) eslint --format unix --config profile/report/html/.eslintrc.json $(NODE_PROGRAMS)

tidy = clang-tidy --quiet $1 -- -fno-caret-diagnostics $(TIDY_FLAGS) \
    $(if $(call is_cxx,$1),$(TEST_CXX_FLAGS),$(if $(filter test/%,$1),$(TEST_FLAGS),$(PROJECT_FLAGS)))

$(TIDY_TARGETS): tidy/%: %
	@$(call tidy,$<)

$(TIDY_FOLDERS):
	@$(call tidy,$(wildcard $(@:tidy-folder/%=%)*.c))

# The shortest jobs come last.
lint: $(TIDY_FOLDERS) $(filter %.cc,$(TIDY_TARGETS))

# ---- The tests in other configurations ----
# -g1 gives the same code and the same stack traces as -g, and builds a fifth faster.
RENAME_ALLOCATOR := -include test/support/rename_allocator.h

# One run for four things: the other compiler, UBSan, the heap's invariants and aarch64's kind of
# char. A finding of UBSan's is an illegal instruction. That needs no runtime, so preloaded and
# static runs count.
test-clang:
	$(MAKE) BUILD=$(BUILD)/clang CC=clang CXX=clang++ CPPFLAGS=-DPFA_DEBUG all test \
	    CFLAGS='-O2 -g1 -funsigned-char -fsanitize=undefined -fsanitize-trap=undefined'

# gcc's UBSan runs the safety tests in test-other-glibcs. The tests of installing are about make.
FOR_UBSAN := BUILD=$(BUILD)/ubsan CC=gcc CXX=g++ CFLAGS='$(GCC_UBSAN_FLAGS)' \
    ONLY='$(filter-out test/safety/% %/install_test.c,$(TEST_SOURCES))'
build-ubsan:
	$(MAKE) $(FOR_UBSAN) all test-programs

test-ubsan: build-ubsan
	$(MAKE) $(FOR_UBSAN) test

# gcc's runtime is a shared library, so our pthread_create finds the sanitizer's as the next one.
# Our names are hidden from it, or it would add its fork handlers through code that it instruments.
# With malloc renamed, nothing else may bring in the library's start, which registers our own.
test-tsan:
	TSAN_OPTIONS=halt_on_error=1 $(MAKE) BUILD=$(BUILD)/tsan CC=gcc CXX=g++ test \
	    CFLAGS='-O2 -g1 -fsanitize=thread' CPPFLAGS='$(RENAME_ALLOCATOR)' \
	    LDFLAGS=-Wl,--exclude-libs,$(notdir $(PARTS)),-u,pfa_profiler_thread_ends \
	    ONLY='$(filter %_concurrent_test.c,$(TEST_SOURCES))'

PAGE_SIZES ?= 65536 4096 16384
FOR_AARCH64 := BUILD=$(BUILD)/aarch64 RUNNER=qemu-aarch64 CFLAGS='-O2 -g1' \
    CC=aarch64-linux-gnu-gcc CXX=aarch64-linux-gnu-g++ AR=aarch64-linux-gnu-ar
.PHONY: build-aarch64 $(PAGE_SIZES:%=test-aarch64/%)
test-aarch64: $(PAGE_SIZES:%=test-aarch64/%)

# Emulation is ten times slower, so only the allocator's tests run with every page size. The
# estimator's trials would take as long as the tests of all the reports and commands.
EMULATED_TESTS := $(filter-out %/estimator_test.c,$(TEST_SOURCES))
test-aarch64/4096 test-aarch64/16384: AARCH64_TESTS := test/alloc
test-aarch64/65536: AARCH64_TESTS := $(EMULATED_TESTS)

build-aarch64:
	$(MAKE) $(FOR_AARCH64) all test-programs ONLY='$(EMULATED_TESTS)'

# With its default CPU qemu is slower, and with larger pages it faults SVE's memcpy in the last
# page of the loader's data.
QEMU_SETTINGS := QEMU_CPU=cortex-a72
# qemu forks without taking two locks of its own, so a threaded guest's child can hang on them. One
# guards the paths under its prefix, and the other glib's slice allocator. These avoid both.
QEMU_SETTINGS += QEMU_LD_PREFIX=/ G_SLICE=always-malloc
$(PAGE_SIZES:%=test-aarch64/%): test-aarch64/%: build-aarch64
	$(QEMU_SETTINGS) QEMU_PAGESIZE=$* $(MAKE) $(FOR_AARCH64) test ONLY='$(AARCH64_TESTS)'

# ---- Fuzzing: test/fuzz/NAME_fuzz.c starts from the files in FUZZ_SEEDS_NAME ----
FUZZ_SECONDS ?= 10
FUZZ_RANDOM_SEED ?= 1
FUZZERS ?= $(patsubst test/fuzz/%_fuzz.c,%,$(wildcard test/fuzz/*_fuzz.c))
FUZZ_FLAGS := -O1 -g1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all

fuzz:
	$(MAKE) BUILD=$(BUILD)/fuzz CC=clang CXX=clang++ CFLAGS='$(FUZZ_FLAGS)' \
	    CPPFLAGS='$(RENAME_ALLOCATOR)' $(FUZZERS:%=run-fuzzer/%)

$(FUZZERS:%=$(BUILD)/test/fuzz/%_fuzz): %: %.o $(PARTS)
	$(CC) $(CFLAGS) -fsanitize=fuzzer $(filter %.o,$^) $(PARTS) $(EXTRA_LIBRARIES) -o $@

# AddressSanitizer watches the RSS. libFuzzer would start a thread for that through our
# pthread_create, unseen by the leak check, which then calls the thread's memory lost.
.PHONY: $(FUZZERS:%=run-fuzzer/%)
$(foreach name,$(FUZZERS),$(eval run-fuzzer/$(name): $(FUZZ_SEEDS_$(name))))
$(FUZZERS:%=run-fuzzer/%): run-fuzzer/%: $(BUILD)/test/fuzz/%_fuzz
	mkdir -p $<.corpus
	cp -r $(FUZZ_SEEDS_$*) $<.corpus
	ASAN_OPTIONS=hard_rss_limit_mb=2048 $< -rss_limit_mb=0 -malloc_limit_mb=2048 \
	    -max_total_time=$(FUZZ_SECONDS) -seed=$(FUZZ_RANDOM_SEED) -timeout=20 -verbosity=0 \
	    -print_final_stats=1 -close_fd_mask=2 -artifact_prefix=$<. $<.corpus
