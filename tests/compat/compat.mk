# `make compat` builds each release of releases.txt from git history, and holds the program to it.
#   ONLY='flags resume'  the cases whose names contain one of the words
#   RELEASE=COMMIT       any commit in place of the releases
#   EXACT=1              also fail on what was added or reworded, as a refactoring should
#   COMPAT_FLAGS=-x      arguments for pytest
COMPAT_MODEL_DISK = $(shell $(PKG_CONFIG) --exists check fuse3 2>/dev/null && echo $(MODEL_DISK))
# packaging/release.mk has a RELEASE of its own.
COMPAT_RELEASE = $(if $(filter command,$(origin RELEASE)),$(RELEASE))

.PHONY: compat
compat: | $(filter deps,$(MAKECMDGOALS))
	@$(MAKE) --no-print-directory all $(MPI_PROGRAM) $(COMPAT_MODEL_DISK)
	@BUILD_ROOT='$(abspath $(BUILD))' ONLY='$(ONLY)' RELEASE='$(COMPAT_RELEASE)' EXACT='$(EXACT)' \
	    WITH_MPI='$(if $(MPI_PROGRAM),$(MPI_PACKAGE))' sh tests/compat/run.sh $(COMPAT_FLAGS)
