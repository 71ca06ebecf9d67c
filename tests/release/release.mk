# `make release-check` tries what users get: the packages, an installed clone, the source archive
# and an arm64 compile. It installs and removes the packages, so it is for CI and other machines
# that can be thrown away.
.PHONY: release-check cross-check
release-check: | $(filter deps,$(MAKECMDGOALS))
	@sh tests/release/check.sh

# `make minimal-root-check` runs the README's two commands in a new, minimal Debian. It needs root
# and downloads all that the tests use, so CI leaves it out. Without ONLY, it runs suites that
# between them need every outside tool. MIRROR replaces debootstrap's own.
DEBIAN_RELEASE ?= bookworm
SUITES_WITH_TOOLS := browser e2e/cluster_test e2e/docs e2e/fio_logs e2e/fit_programs \
    e2e/guard_files e2e/guard_stacks e2e/io_data e2e/live_test e2e/manual_pages e2e/samba \
    e2e/verify_batch
.PHONY: minimal-root-check
minimal-root-check: | $(filter deps,$(MAKECMDGOALS))
	@sh tests/release/minimal-root.sh '$(DEBIAN_RELEASE)' '$(or $(ONLY),$(SUITES_WITH_TOOLS))' '$(MIRROR)'

# Objects only: linking would need every library for arm64. The libraries' headers are the same.
CROSS_BUILD := $(BUILD)/arm64
CROSS_CFLAGS ?= -O2
cross-check:
	@$(MAKE) --no-print-directory BUILD=$(CROSS_BUILD) CC=aarch64-linux-gnu-gcc \
	    CFLAGS='$(CROSS_CFLAGS) -Werror' \
	    CPPFLAGS='-idirafter /usr/include/$(shell cc -print-multiarch) \
	    $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(MPI_PACKAGE)))' \
	    $(patsubst %.c,$(CROSS_BUILD)/%.o,$(filter-out $(PROBE_SOURCE),$(wildcard src/*/*.c src/*/*/*.c)))
