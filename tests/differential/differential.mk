# Random jobs through fio and through diskspd-fio, on the model file system. `make trial-fio` runs
# many more of them.
TEST_SUITES += tests/differential/against_fio.py

tests/differential/against_fio.py: | $(BUILD)/diskspd $(BUILD)/tests/model-disk

.PHONY: trial-fio
trial-fio: $(BUILD)/diskspd $(BUILD)/tests/model-disk
	BUILD_ROOT='$(abspath $(BUILD))' tests/differential/against_fio.py --cases 2000
