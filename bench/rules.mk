# The benchmarks. docs/performance.md has their settings and method.
BENCH := $(BUILD)/bench
BENCH_PROBES := memory pauses growth sample heaptrack threads sharing mallinfo startup stall print \
    reading return scan
BENCH_PACKAGES := python3 time binutils g++ libjemalloc2 libmimalloc2.0 libtcmalloc-minimal4 \
    lua5.4 perl php-cli jq sqlite3 z3 redis-server redis-tools rocksdb-tools rustc cmake \
    clang-format libxml2-utils
BENCH_PROBE_PACKAGES := valgrind heaptrack libunwind-dev
CI_PACKAGES += $(BENCH_PACKAGES) $(BENCH_PROBE_PACKAGES)
CI_TARGETS += bench-smoke

.PHONY: bench bench-all bench-docs bench-smoke bench-deps bench-probe-deps \
    $(BENCH_PROBES:%=bench-%)

bench-deps:
	@test/support/install_packages.sh $(BENCH_PACKAGES)

bench-probe-deps: bench-deps
	@test/support/install_packages.sh $(BENCH_PROBE_PACKAGES)

# The compiler may drop or merge calls of the functions that it knows.
BENCH_FLAGS := $(PROJECT_FLAGS) -O2 -g -pthread \
    $(addprefix -fno-builtin-,malloc calloc realloc free)
BENCH_SHARED := bench/workload.c $(call find,bench,%.h)
RACE_PROGRAMS := $(addprefix $(BENCH)/,patterns containers server search own_clock.so)
PLAIN_PROBES := $(addprefix $(BENCH)/,footprint pauses operations two_threads \
    statistics_cost reading return_rate scan trading trivial)
LINKED_PROBES := $(addprefix $(BENCH)/,sample_cost dump_stall print_time)

$(BENCH):
	mkdir -p $@

$(BENCH)/patterns: $(wildcard bench/patterns/*.c) $(BENCH_SHARED) | $(BENCH)
	$(CC) $(BENCH_FLAGS) $(filter %.c,$^) -o $@

$(BENCH)/containers: bench/patterns/containers.cc
$(BENCH)/server: bench/programs/server.cc
$(BENCH)/containers $(BENCH)/server: | $(BENCH) bench-deps
	$(CXX) -std=c++17 -O2 -g -pthread -Wall -Wextra $(WERROR) $< -o $@

$(BENCH)/search: bench/programs/search.rs | $(BENCH) bench-deps
	MAKEFLAGS= rustc --edition 2021 -O $(if $(WERROR),-Dwarnings) $< -o $@

# The library with a call before each write that malloc and free make, for sharing_counter.c.
COUNTED_SOURCES := $(filter alloc/% profile/record/%,$(SOURCES))
COUNTED_OBJECTS := $(COUNTED_SOURCES:%.c=$(BENCH)/counted/%.o)
$(COUNTED_OBJECTS): $(BENCH)/counted/%.o: %.c $(BUILD)/objects/%.o
	@mkdir -p $(@D)
	$(CC) $(LIBRARY_FLAGS) -O1 -fsanitize=thread -w -c $< -o $@

$(BENCH)/counted.so: bench/probes/sharing_counter.c $(COUNTED_OBJECTS) \
    $(filter-out $(call objects,$(COUNTED_SOURCES)),$(OBJECTS))
	$(CC) $(BENCH_FLAGS) -fPIC -fvisibility=hidden -shared -Wl,-z,now $^ $(LIBC_PARTS) -o $@

bench-sharing bench-all bench-smoke: $(BENCH)/counted.so

$(BENCH)/own_clock.so: bench/own_clock.c bench/own_clock.ld | $(BENCH)
	$(CC) $(BENCH_FLAGS) -shared -fPIC -Wl,-z,now,--hash-style=both -T bench/own_clock.ld \
	    $< -o $@

$(PLAIN_PROBES) $(LINKED_PROBES): $(BENCH)/%: bench/probes/%.c | $(BENCH)
	$(CC) $(BENCH_FLAGS) $(filter %.c,$^) $(PROBE_LIBRARIES) -o $@

$(filter-out %/trivial,$(PLAIN_PROBES) $(LINKED_PROBES)): bench/probes/call_paths.c $(BENCH_SHARED)
$(BENCH)/dump_stall $(BENCH)/reading: bench/probes/large_heap.c
$(LINKED_PROBES): include/profalloc.h | $(LIBRARY) bench-probe-deps
$(LINKED_PROBES): PROBE_LIBRARIES := $(USE_LIBRARY)
$(BENCH)/sample_cost: PROBE_LIBRARIES += -lunwind -lm

# Only full runs are kept, so that a quick look does not overwrite one.
RESULTS ?= $(if $(WORKLOADS)$(AGAINST)$(BENCH_OPTIONS),,$(BENCH)/results.json)
BENCH_RUNNER := /usr/bin/python3 -B bench/runner --build $(BUILD)
RUN_BENCH = $(BENCH_RUNNER) --peers $(call quoted,$(PEERS)) --shown $(call quoted,$(SHOWN)) \
    --only $(call quoted,$(WORKLOADS)) --against $(call quoted,$(AGAINST)) \
    $(ROUNDS:%=--rounds %) $(RESULTS:%=--results %) $(BENCH_OPTIONS)

bench: $(LIBRARY) $(RACE_PROGRAMS) bench-deps
	@$(RUN_BENCH) races

$(BENCH_PROBES:%=bench-%) bench-all bench-smoke: $(LIBRARY) $(COMMAND) $(RACE_PROGRAMS) $(PLAIN_PROBES) \
    $(LINKED_PROBES) bench-probe-deps

$(BENCH_PROBES:%=bench-%): bench-%:
	@$(RUN_BENCH) $*

bench-all:
	@$(RUN_BENCH) races $(BENCH_PROBES)

bench-docs:
	@$(RUN_BENCH) docs

# Proves that all of it runs and that the checksums agree. Its figures mean nothing.
SMOKE_BENCH := $(BENCH_RUNNER) --percent 1 --rounds 1 --results $(BENCH)/smoke.json
bench-smoke:
	@$(RM) $(BENCH)/smoke.json
	@cp docs/performance.md $(BENCH)/smoke.md
	@$(SMOKE_BENCH) --shown copy=$(LIBRARY) races >/dev/null
	@$(SMOKE_BENCH) --only lua --page $(BENCH)/smoke.md $(BENCH_PROBES) docs >/dev/null
