# `make record` builds build/diskspd-record. Nothing else needs libbpf or clang.
CLANG ?= clang
PROBE_SOURCE := src/record/probe.bpf.c
RECORD_OBJECTS := $(patsubst %.c,$(BUILD)/%.o, \
    $(filter-out $(PROBE_SOURCE),$(sort $(wildcard src/record/*.c))))
LIBBPF_INCLUDES = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags libbpf 2>/dev/null))
# The object is the same for every processor, so this machine's headers serve a cross build too.
# -g gives it the types by which libbpf fits it to the running kernel.
PROBE_FLAGS = -target bpfel -std=gnu11 -O2 -g -fdebug-compilation-dir=. -Isrc $(LIBBPF_INCLUDES) \
    -idirafter /usr/include/$(shell $(CC_FOR_BUILD) -print-multiarch) \
    $(filter-out -Wmissing-prototypes,$(WARNINGS))

.PHONY: record record-libraries
# A fresh make, as for `demo`.
record: | $(filter deps,$(MAKECMDGOALS))
	@$(MAKE) --no-print-directory $(BUILD)/diskspd-record

$(BUILD)/diskspd-record: $(RECORD_OBJECTS) $(BUILD)/probe_object.o $(ARCHIVE)
	$(LINK) -o $@ $^ $(shell $(PKG_CONFIG) --libs libbpf) $(LIBS) $(LDLIBS)

$(BUILD)/src/record/ebpf.o: INCLUDES += $(LIBBPF_INCLUDES)
$(BUILD)/src/record/ebpf.o: | record-libraries

$(BUILD)/src/record/probe.bpf.o: $(PROBE_SOURCE) | record-libraries
	@mkdir -p $(@D)
	@echo "CC $< for eBPF"
	@$(CLANG) $(PROBE_FLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/probe_object.c: $(BUILD)/src/record/probe.bpf.o
	@{ echo '#include "record/probe_object.h"'; \
	    echo '_Alignas(8) const unsigned char probe_object[] = {'; \
	    od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g'; \
	    echo '}; const size_t probe_object_bytes = sizeof probe_object;'; } > $@

$(BUILD)/probe_object.o: $(BUILD)/probe_object.c
	@$(COMPILE) -c -o $@ $<

record-libraries:
	@CC='$(CC)' PKG_CONFIG='$(PKG_CONFIG)' CLANG='$(CLANG)' sh packaging/check-libraries.sh libbpf

# Empty without libbpf or clang, and then what needs it skips.
RECORD_PROGRAM := $(shell $(PKG_CONFIG) --atleast-version=1.0 libbpf 2>/dev/null && \
    command -v $(firstword $(CLANG)) >/dev/null && echo $(BUILD)/diskspd-record)

$(patsubst %.c,$(BUILD)/%,$(sort $(wildcard tests/e2e/record_*_test.c tests/e2e/fit_*_test.c) \
    $(shell grep -ls diskspd-record tests/e2e/*_test.c))): | $(RECORD_PROGRAM)
