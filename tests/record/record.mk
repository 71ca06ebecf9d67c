# The two programs with which the recorder is tested, here and in the guest of `make test-kernel`.
RECORD_SUBJECT := $(BUILD)/tests/record/record-subject
RECORD_LIST := $(BUILD)/tests/record/record-list

# Without sanitizers, which make calls of their own and do not work under strace.
$(RECORD_SUBJECT): tests/record/subject.c | libraries
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(CC) -std=c11 -pthread -O1 $(INCLUDES) $(WARNINGS) -o $@ $< $(shell $(PKG_CONFIG) --libs liburing)

$(RECORD_LIST): $(BUILD)/tests/record/list.o $(ARCHIVE)
	@$(LINK) -o $@ $^ $(LIBS) $(LDLIBS)

$(patsubst %.c,$(BUILD)/%,$(wildcard tests/e2e/record_*_test.c)): | $(RECORD_SUBJECT) $(RECORD_LIST)
