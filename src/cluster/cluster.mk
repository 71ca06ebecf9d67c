# `make mpi` builds build/diskspd-mpi. Nothing else needs MPI. MPI_PACKAGE is its pkg-config name:
# mpi-c for Debian's default, ompi-c for Open MPI, or mpich.
MPI_PACKAGE ?= mpi-c
TESTED_MPI_PACKAGES := ompi-c mpich
MPI_PACKAGES := $(sort $(MPI_PACKAGE) $(TESTED_MPI_PACKAGES))
CLUSTER_OBJECTS := $(patsubst %.c,$(BUILD)/%.o, \
    $(filter-out src/cluster/link.c,$(sort $(wildcard src/cluster/*.c))))

.PHONY: mpi $(MPI_PACKAGES:%=mpi-library-%)
# A fresh make, as for `demo`.
mpi: | $(filter deps,$(MAKECMDGOALS))
	@$(MAKE) --no-print-directory $(BUILD)/diskspd-mpi

# Copied whenever it differs, since another MPI_PACKAGE may have made the one that is there.
$(BUILD)/diskspd-mpi: $(BUILD)/diskspd-mpi.$(MPI_PACKAGE) mpi-library-$(MPI_PACKAGE)
	@cmp -s $< $@ || cp -f $< $@

$(MPI_PACKAGES:%=$(BUILD)/diskspd-mpi.%): $(BUILD)/diskspd-mpi.%: \
    $(BUILD)/src/cluster/link.%.o $(CLUSTER_OBJECTS) $(ARCHIVE)
	$(LINK) -o $@ $^ $(shell $(PKG_CONFIG) --libs $*) $(LIBS) $(LDLIBS)

# The only file that sees MPI, and so the only one that is compiled for each.
$(MPI_PACKAGES:%=$(BUILD)/src/cluster/link.%.o): $(BUILD)/src/cluster/link.%.o: \
    src/cluster/link.c | mpi-library-%
	@mkdir -p $(@D)
	@echo "CC $< for $*"
	@$(COMPILE) $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $* 2>/dev/null)) \
	    $(WARNINGS) -c -o $@ $<

$(MPI_PACKAGES:%=mpi-library-%): mpi-library-%:
	@CC='$(CC)' PKG_CONFIG='$(PKG_CONFIG)' sh packaging/check-libraries.sh $*

# Empty without that MPI, and then what needs it skips.
if_mpi = $(shell $(PKG_CONFIG) --exists $1 2>/dev/null && echo $2)
MPI_PROGRAM := $(call if_mpi,$(MPI_PACKAGE),$(BUILD)/diskspd-mpi)

# The suites of many hosts run with Open MPI, and then again with MPICH.
CLUSTER_SUITES := $(patsubst %.c,$(BUILD)/%,$(sort $(wildcard tests/e2e/cluster*_test.c)))
TEST_SUITES += $(CLUSTER_SUITES:%=%_mpich)
# Any suite that starts mpirun would otherwise find a stale program, or none.
$(patsubst %.c,$(BUILD)/%,$(shell grep -ls mpirun tests/e2e/*_test.c)) $(CLUSTER_SUITES): \
    | $(call if_mpi,ompi-c,$(BUILD)/diskspd-mpi.ompi-c)
$(CLUSTER_SUITES:%=%_mpich): %_mpich: % | $(call if_mpi,mpich,$(BUILD)/diskspd-mpi.mpich)
	@printf '#!/bin/sh\nTEST_MPI=mpich exec "$${0%%_mpich}" "$$@"\n' > $@
	@chmod +x $@
