# Random profiles, limits and faults on the model disk, judged by its log. `make trial` runs many
# more of them.
TEST_SUITES += tests/property/verdicts.py

tests/property/verdicts.py: | $(BUILD)/diskspd $(BUILD)/tests/model-disk
