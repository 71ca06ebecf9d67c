# `make test-kernel` runs the program on Debian's kernel in a QEMU guest. guest/harness.py tells how
# to write a case. The commands and output of every case are left in build/kernel/cases.log.
#   ONLY='guards/ smb'             the cases whose names contain one of the words
#   KERNEL=linux-image-6.12-amd64  another kernel package
#   KERNEL_FLAGS=--help            the rest: listing the cases, another program, the accelerator
KERNEL ?= linux-image-amd64
GUEST_RECORDER = $(if $(RECORD_PROGRAM),$(RECORD_PROGRAM) $(RECORD_SUBJECT) $(RECORD_LIST))

.PHONY: test-kernel
test-kernel: | $(filter deps,$(MAKECMDGOALS))
	@$(MAKE) --no-print-directory all $(GUEST_RECORDER)
	@python3 -B tests/kernel/run.py --program $(BUILD)/diskspd --folder $(BUILD)/kernel \
	    $(GUEST_RECORDER:%=--also %) --kernel '$(KERNEL)' $(KERNEL_FLAGS) $(ONLY)
