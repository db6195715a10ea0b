# The fuzzer's seeds: an environment for each example in the manual.
FUZZ_SEEDS_options := $(BUILD)/test/profile/runtime/options/seeds

$(FUZZ_SEEDS_options): docs/options.md
	$(RM) -r $@
	mkdir -p $@
	grep -o 'PROFALLOC_[A-Z_]*=[^ `]*' $< | split -l 1 - $@/
