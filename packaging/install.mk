# `make install` and `make uninstall`. The binary finds its profiles in ../share/diskspd, so the
# folders follow PREFIX together. diskspd-mpi is installed where MPI is found, and
# diskspd-record where libbpf and clang are.
PREFIX ?= /usr/local
INSTALL ?= install
CC_FOR_BUILD ?= cc

VERSION := $(shell sed -n 's/^.define DISKSPD_VERSION "\(.*\)"/\1/p' src/base/version.h)
VERSION_DATE := $(shell sed -n 's/^.define DISKSPD_VERSION_DATE "\(.*\)"/\1/p' src/base/version.h)
ROOT = $(DESTDIR)$(PREFIX)
DOC_FILES := README.md $(sort $(wildcard docs/*.md docs/*.png))
HAVE_MPI = $(shell $(PKG_CONFIG) --exists $(MPI_PACKAGE) && echo yes)
FILL_IN_MANUAL = awk -v version='$(VERSION)' -v date='$(subst /,-,$(VERSION_DATE))' \
    -v help=$(BUILD)/help.txt -f packaging/manual.awk

.PHONY: install install-plain install-mpi install-record uninstall
all: $(BUILD)/diskspd.1

# The page lists the flags in the words of --help. That text is printed by a program built for this
# machine, so that a cross build works too.
$(BUILD)/diskspd.1: packaging/diskspd.1.in packaging/manual.awk packaging/print-help.c \
    src/cli/help.c src/base/report_format.c src/base/report_format.h src/base/version.h
	@mkdir -p $(@D)
	@$(CC_FOR_BUILD) -Isrc -o $(BUILD)/print-help $(filter %.c,$^)
	@$(BUILD)/print-help > $(BUILD)/help.txt
	@$(FILL_IN_MANUAL) $< > $@

$(BUILD)/diskspd-record.1: packaging/diskspd-record.1.in packaging/manual.awk src/base/version.h
	@mkdir -p $(@D)
	@$(FILL_IN_MANUAL) $< > $@

# A fresh make, as for `demo`.
install: | $(filter deps,$(MAKECMDGOALS))
	@$(MAKE) --no-print-directory install-plain $(if $(HAVE_MPI),install-mpi) \
	    $(if $(RECORD_PROGRAM),install-record)

install-plain: all
	$(INSTALL) -D -m 755 $(BUILD)/diskspd '$(ROOT)/bin/diskspd'
	$(INSTALL) -D -m 644 $(BUILD)/diskspd.1 '$(ROOT)/share/man/man1/diskspd.1'
	ln -sf diskspd '$(ROOT)/bin/diskspd-fio'
	ln -sf diskspd.1 '$(ROOT)/share/man/man1/diskspd-fio.1'
	$(INSTALL) -D -m 644 packaging/completion.bash '$(ROOT)/share/bash-completion/completions/diskspd'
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
