# `make test-portable` builds build/diskspd-portable, and tries it in an empty root. It stands apart
# from `make test`, since the build fetches sources and cannot be sanitized.
PORTABLE_SUITES := $(patsubst %.c,$(BUILD)/%,$(sort $(wildcard tests/portable/*_test.c)))

.PHONY: test-portable
# A fresh make, as for `demo`.
test-portable: | $(filter deps,$(MAKECMDGOALS))
	@$(MAKE) --no-print-directory $(BUILD)/diskspd $(BUILD)/diskspd-portable $(PORTABLE_SUITES)
	@sh tests/support/run-suites.sh $(PORTABLE_SUITES)

# Without --wrap, so that the tests can hold these encodings to glibc's.
$(PORTABLE_SUITES): %: %.o $(addprefix $(BUILD)/portable/,encodings.o code_pages.o) $(SUPPORT) \
    $(ARCHIVE)
	@$(LINK) -o $@ $^ $(TEST_LIBS) $(LIBS) $(LDLIBS)
