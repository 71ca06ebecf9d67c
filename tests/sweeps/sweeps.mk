# `make corpus` runs this on the published sweeps.
$(BUILD)/check-sweeps: $(BUILD)/tests/sweeps/check_sweeps.o $(ARCHIVE)
	@$(LINK) -o $@ $^ $(LIBS) $(LDLIBS)

$(BUILD)/check-stopping: $(BUILD)/tests/sweeps/stopping.o $(ARCHIVE)
	@$(LINK) -o $@ $^ $(LIBS) $(LDLIBS)

# The simulation of --precision that docs/experiments.md quotes.
.PHONY: trial-precision
trial-precision: $(BUILD)/check-stopping
	$<

$(BUILD)/check-histories: $(BUILD)/tests/sweeps/histories.o $(ARCHIVE)
	@$(LINK) -o $@ $^ $(LIBS) $(LDLIBS)

# The simulation of step changes that docs/history.md quotes.
.PHONY: trial-history
trial-history: $(BUILD)/check-histories
	$<

# Ten tries at the model disk's knee and capacity, which take six minutes, and then 2,000 random
# cases of tests/property, which take seven.
.PHONY: trial
trial: $(BUILD)/diskspd $(BUILD)/tests/model-disk
	sh tests/sweeps/trial.sh $(BUILD)
	BUILD_ROOT='$(abspath $(BUILD))' tests/property/verdicts.py --cases 2000
