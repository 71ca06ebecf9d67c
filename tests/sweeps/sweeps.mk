# `make corpus` runs this on the published sweeps.
$(BUILD)/check-sweeps: $(BUILD)/tests/sweeps/check_sweeps.o $(ARCHIVE)
	@$(LINK) -o $@ $^ $(LIBS) $(LDLIBS)
