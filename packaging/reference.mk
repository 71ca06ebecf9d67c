# `make reference` rewrites the schema of profiles and the manual's tables of elements from
# src/profile/fields.def, and its table of fio's options from src/fio/options.def. All are committed,
# so a build needs no generator.
PRINT_REFERENCE := $(BUILD)/print-reference

$(BUILD)/packaging/print-reference.o: packaging/print-reference.c | libraries
	@mkdir -p $(@D)
	@$(COMPILE) $(WARNINGS) -c -o $@ $<

$(PRINT_REFERENCE): $(BUILD)/packaging/print-reference.o $(ARCHIVE)
	@$(LINK) -o $@ $^ $(LIBS) $(LDLIBS)

# The program embeds the schema, so a fresh make then builds it again.
.PHONY: reference
reference: $(PRINT_REFERENCE)
	@$< schema > $(BUILD)/profile.xsd
	@$< manual < docs/profiles.md > $(BUILD)/profiles.md
	@$< jobs < docs/from-fio.md > $(BUILD)/from-fio.md
	cp $(BUILD)/from-fio.md docs/from-fio.md
	cp $(BUILD)/profile.xsd schema/profile.xsd
	cp $(BUILD)/profiles.md docs/profiles.md
	@$(MAKE) --no-print-directory all

$(BUILD)/tests/unit/profile/fields_test $(BUILD)/tests/e2e/fio_input_test: | $(PRINT_REFERENCE)

-include $(wildcard $(BUILD)/packaging/*.d)
