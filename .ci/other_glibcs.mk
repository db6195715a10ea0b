# Builds with conda-forge's compiler for each other glibc, and runs the safety tests on that glibc.
GLIBCS ?= 2.28 2.39
GLIBC_BUILDS := $(abspath $(BUILD))/glibc
CONDA_TARGET := x86_64-conda-linux-gnu
SAFETY_DRIVER := $(SAFETY)/safety_test

# The oldest is built with gcc's UBSan, whose findings are illegal instructions.
GCC_UBSAN_FLAGS := -O1 -g1 -fsanitize=undefined,float-cast-overflow -fsanitize-undefined-trap-on-error
GLIBC_FLAGS := -O2 -g1
build-glibc/$(firstword $(GLIBCS)): GLIBC_FLAGS := $(GCC_UBSAN_FLAGS)

.PHONY: build-other-glibcs test-other-glibcs test-glibc-upgrade $(GLIBCS:%=build-glibc/%) \
    $(GLIBCS:%=test-glibc/%)
build-other-glibcs: $(GLIBCS:%=build-glibc/%)
test-other-glibcs: $(GLIBCS:%=test-glibc/%) test-glibc-upgrade

$(GLIBCS:%=$(GLIBC_BUILDS)/%/toolchain/bin): $(GLIBC_BUILDS)/%/toolchain/bin:
	flock $(BUILD) micromamba create --quiet --yes --prefix $(@D) --override-channels -c conda-forge \
	    sysroot_linux-64=$* gxx_impl_linux-64=12

$(GLIBCS:%=build-glibc/%): build-glibc/%: | $(SAFETY_DRIVER) $(GLIBC_BUILDS)/%/toolchain/bin
	$(MAKE) BUILD=$(GLIBC_BUILDS)/$* all safety-programs CFLAGS='$(GLIBC_FLAGS)' \
	    CC=$(GLIBC_BUILDS)/$*/toolchain/bin/$(CONDA_TARGET)-gcc \
	    CXX=$(GLIBC_BUILDS)/$*/toolchain/bin/$(CONDA_TARGET)-g++ \
	    LOADER_FOLDER=$(GLIBC_BUILDS)/$*/toolchain/$(CONDA_TARGET)/sysroot/lib64

$(GLIBCS:%=test-glibc/%): test-glibc/%: build-glibc/%
	$(SAFETY_DRIVER) '*' $(GLIBC_BUILDS)/$* $(GLIBC_BUILDS)/$*/libprofalloc.so

# The library that was built for the oldest, under programs on the newest.
test-glibc-upgrade: $(GLIBCS:%=build-glibc/%)
	$(SAFETY_DRIVER) '*default' $(GLIBC_BUILDS)/$(lastword $(GLIBCS)) \
	    $(GLIBC_BUILDS)/$(firstword $(GLIBCS))/libprofalloc.so
