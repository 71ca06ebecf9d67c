# `make install` and `make uninstall`. The binary finds its profiles in ../share/diskspd, so the
# folders follow PREFIX together. diskspd-mpi is installed where MPI is found, and
# diskspd-record where libbpf and clang are.
PREFIX ?= /usr/local
INSTALL ?= install
CC_FOR_BUILD ?= cc

VERSION := $(shell sed -n 's/^.define DISKSPD_VERSION "\(.*\)"/\1/p' src/base/version.h)
VERSION_DATE := $(shell sed -n 's/^.define DISKSPD_VERSION_DATE "\(.*\)"/\1/p' src/base/version.h)
ROOT = $(DESTDIR)$(PREFIX)
DOC_FILES := README.md LICENSE $(sort $(wildcard docs/*.md docs/*.png))
HAVE_MPI = $(shell $(PKG_CONFIG) --exists $(MPI_PACKAGE) && echo yes)
MANUAL_PAGES := $(addprefix $(BUILD)/,diskspd.1 diskspd-fio.1 diskspd-record.1)

.PHONY: install install-plain install-mpi install-record uninstall
all: $(MANUAL_PAGES) $(BUILD)/completion.bash

# The pages and the completion list what the program and the tree hold, so that they cannot fall
# behind. The options are printed by a program built for this machine, so that a cross build works.
$(BUILD)/print-help: packaging/print-help.c src/cli/help.c src/base/report_format.c \
    src/base/report_format.h src/base/version.h src/fio/options.def
	@mkdir -p $(@D)
	@$(CC_FOR_BUILD) -Isrc -o $@ $(filter %.c,$^)

$(MANUAL_PAGES): $(BUILD)/%: packaging/%.in packaging/manual.awk $(BUILD)/print-help $(EMBEDDED) \
    $(DOC_FILES)
	@$(BUILD)/print-help | awk -v version='$(VERSION)' -v date='$(subst /,-,$(VERSION_DATE))' \
	    -v job_options="$$($(BUILD)/print-help job-options)" -v files='$(EMBEDDED) $(DOC_FILES)' \
	    -f packaging/manual.awk $< > $@

$(BUILD)/completion.bash: packaging/completion.bash $(BUILD)/print-help
	@sed "s/@JOB_OPTIONS@/$$($(BUILD)/print-help job-options)/" $< > $@

# A fresh make, as for `demo`.
install: | $(filter deps,$(MAKECMDGOALS))
	@$(MAKE) --no-print-directory install-plain $(if $(HAVE_MPI),install-mpi) \
	    $(if $(RECORD_PROGRAM),install-record)

install-plain: all
	$(INSTALL) -D -m 755 $(BUILD)/diskspd '$(ROOT)/bin/diskspd'
	$(INSTALL) -D -m 644 $(BUILD)/diskspd.1 '$(ROOT)/share/man/man1/diskspd.1'
	ln -sf diskspd '$(ROOT)/bin/diskspd-fio'
	$(INSTALL) -D -m 644 $(BUILD)/diskspd-fio.1 '$(ROOT)/share/man/man1/diskspd-fio.1'
	$(INSTALL) -D -m 644 $(BUILD)/completion.bash '$(ROOT)/share/bash-completion/completions/diskspd'
	ln -sf diskspd '$(ROOT)/share/bash-completion/completions/diskspd-fio'
	@for file in $(EMBEDDED); do \
	    $(INSTALL) -D -m 644 $$file '$(ROOT)/share/diskspd/'$$file || exit; done
	@for file in $(DOC_FILES); do \
	    $(INSTALL) -D -m 644 $$file '$(ROOT)/share/doc/diskspd/'$$file || exit; done

install-mpi: $(BUILD)/diskspd-mpi
	$(INSTALL) -D -m 755 $< '$(ROOT)/bin/diskspd-mpi'
	$(INSTALL) -d '$(ROOT)/share/man/man1' '$(ROOT)/share/bash-completion/completions'
	ln -sf diskspd.1 '$(ROOT)/share/man/man1/diskspd-mpi.1'
	ln -sf diskspd '$(ROOT)/share/bash-completion/completions/diskspd-mpi'

install-record: $(BUILD)/diskspd-record $(BUILD)/diskspd-record.1
	$(INSTALL) -D -m 755 $< '$(ROOT)/bin/diskspd-record'
	$(INSTALL) -D -m 644 $<.1 '$(ROOT)/share/man/man1/diskspd-record.1'
	$(INSTALL) -d '$(ROOT)/share/bash-completion/completions'
	ln -sf diskspd '$(ROOT)/share/bash-completion/completions/diskspd-record'

# File by file, so that profiles which somebody added beside ours stay.
uninstall:
	@for name in diskspd diskspd-fio diskspd-mpi diskspd-record; do rm -fv '$(ROOT)/bin/'$$name \
	    '$(ROOT)/share/man/man1/'$$name.1 '$(ROOT)/share/bash-completion/completions/'$$name; done
	@for file in $(EMBEDDED:%=diskspd/%) $(DOC_FILES:%=doc/diskspd/%); do \
	    rm -f '$(ROOT)/share/'$$file; done
	@for folder in '$(ROOT)/share/diskspd' '$(ROOT)/share/doc/diskspd'; do \
	    [ ! -d "$$folder" ] || find "$$folder" -type d -empty -delete; done

$(BUILD)/tests/e2e/docs_test: | $(BUILD)/diskspd.1
$(BUILD)/tests/e2e/manual_pages_test: | $(MANUAL_PAGES) $(BUILD)/completion.bash
