# Builds the library into $(BUILD). Tests are in test/test.mk, benchmarks in bench/bench.mk.
BUILD ?= build
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wvla
PROJECT_FLAGS := -std=gnu11 -D_GNU_SOURCE -I. -Iinclude $(WARNINGS)
LIBRARY_FLAGS := $(PROJECT_FLAGS) -fPIC -fvisibility=hidden -fno-plt -fasynchronous-unwind-tables

SOURCES := $(filter-out profile/command/%,$(wildcard alloc/*.c alloc/*/*.c profile/*.c profile/*/*.c profile/*/*/*.c))
OBJECTS := $(SOURCES:%.c=$(BUILD)/objects/%.o)

all: $(BUILD)/libprofalloc.so

$(BUILD)/objects/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(LIBRARY_FLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/libprofalloc.so: $(OBJECTS)
	$(CC) $(CFLAGS) -shared -Wl,-z,initfirst,-z,now,-z,nodelete $^ -o $@

-include $(OBJECTS:.o=.d)
