$(BUILD)/test/alloc/entry/guard/rationing_test: private EXTRA_LIBRARIES := \
    -Wl,--wrap=pfa_os_time,--wrap=pfa_os_coarse_time,--wrap=pfa_ration_charge
