# `make corpus` runs this on the published sweeps.
$(BUILD)/check-sweeps: $(BUILD)/tests/sweeps/check_sweeps.o $(ARCHIVE)
	@$(LINK) -o $@ $^ $(LIBS) $(LDLIBS)

# Ten tries at the model disk's knee and capacity. Takes about six minutes.
.PHONY: trial
trial: $(BUILD)/diskspd $(BUILD)/tests/model-disk
	sh tests/sweeps/trial.sh $(BUILD)
