# `make release-check` tries what users get: the packages, an installed clone, the source archive
# and an arm64 compile. It installs and removes the packages, so it is for CI and other machines
# that can be thrown away.
.PHONY: release-check cross-check
release-check: | $(filter deps,$(MAKECMDGOALS))
	@sh tests/release/check.sh

# Objects only: linking would need every library for arm64. The libraries' headers are the same.
CROSS_BUILD := $(BUILD)/arm64
cross-check:
	@$(MAKE) --no-print-directory BUILD=$(CROSS_BUILD) CC=aarch64-linux-gnu-gcc CFLAGS='-O2 -Werror' \
	    CPPFLAGS='-idirafter /usr/include/$(shell cc -print-multiarch) \
	    $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(MPI_PACKAGE)))' \
	    $(patsubst %.c,$(CROSS_BUILD)/%.o,$(filter-out $(PROBE_SOURCE),$(wildcard src/*/*.c src/*/*/*.c)))
