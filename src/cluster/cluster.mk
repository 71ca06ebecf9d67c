# `make mpi` builds build/diskspd-mpi. Nothing else needs MPI. MPI_PACKAGE is its pkg-config name.
MPI_PACKAGE ?= mpi-c
CLUSTER_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(sort $(wildcard src/cluster/*.c)))

.PHONY: mpi mpi-library
# A fresh make, as for `demo`.
mpi: | $(filter deps,$(MAKECMDGOALS))
	@$(MAKE) --no-print-directory $(BUILD)/diskspd-mpi

$(BUILD)/diskspd-mpi: $(CLUSTER_OBJECTS) $(ARCHIVE)
	$(LINK) -o $@ $^ $(shell $(PKG_CONFIG) --libs $(MPI_PACKAGE)) $(LIBS) $(LDLIBS)

$(BUILD)/src/cluster/link.o: INCLUDES += \
    $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(MPI_PACKAGE) 2>/dev/null))
$(BUILD)/src/cluster/link.o: | mpi-library

mpi-library:
	@CC='$(CC)' PKG_CONFIG='$(PKG_CONFIG)' sh packaging/check-libraries.sh $(MPI_PACKAGE)

# Empty without MPI, and then the tests that need it skip.
MPI_PROGRAM := $(shell $(PKG_CONFIG) --exists $(MPI_PACKAGE) 2>/dev/null && echo $(BUILD)/diskspd-mpi)
$(BUILD)/tests/e2e/cluster_test $(BUILD)/tests/e2e/cluster_faults_test: | $(MPI_PROGRAM)
