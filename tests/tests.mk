# `make test` builds and runs every suite; `make test ONLY='e2e/pacing unit/stats'` those whose
# paths contain one of the words, and EXCEPT= all but those. AT_ONCE suites run side by side.
# tests/support/test.h tells how to write one.
#
# Another makefile adds a suite with `TEST_SUITES += path/of/executable`, and gives that path the
# prerequisites it needs. tests/support/run-suites.sh tells how results are counted.
TEST_SOURCES := $(sort $(wildcard tests/e2e/*_test.c)) $(sort $(wildcard tests/unit/*/*_test.c))
TEST_PROGRAMS := $(TEST_SOURCES:%.c=$(BUILD)/%)
TEST_INCLUDES := -Itests -DSOURCE_ROOT='"$(CURDIR)"' -DBUILD_ROOT='"$(abspath $(BUILD))"' \
    $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags check fuse3 2>/dev/null))
TEST_LIBS := $(shell $(PKG_CONFIG) --libs check fuse3 2>/dev/null)

# Any other C file beside the tests is a helper, which every program can link.
MODEL_DISK := $(BUILD)/tests/model-disk
SUPPORT_SOURCES := $(filter-out %_test.c tests/support/model_tool.c, \
    $(sort $(wildcard tests/support/*.c tests/unit/*/*.c tests/e2e/*.c)))
SUPPORT := $(BUILD)/tests/libsupport.a

$(BUILD)/tests/%.o: tests/%.c | test-libraries
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(COMPILE) $(TEST_INCLUDES) $(WARNINGS) -c -o $@ $<

$(SUPPORT): $(SUPPORT_SOURCES:%.c=$(BUILD)/%.o)
	@rm -f $@
	@$(AR) qcs $@ $^

$(TEST_PROGRAMS): %: %.o $(SUPPORT) $(ARCHIVE)
	@$(LINK) -o $@ $^ $(TEST_LIBS) $(LIBS) $(LDLIBS)

$(MODEL_DISK): $(BUILD)/tests/support/model_tool.o $(SUPPORT) $(ARCHIVE)
	@$(LINK) -o $@ $^ $(TEST_LIBS) $(LIBS) $(LDLIBS)

$(TEST_PROGRAMS): | $(MODEL_DISK)
$(filter $(BUILD)/tests/e2e/%,$(TEST_PROGRAMS)): | $(BUILD)/diskspd

# Those of the paths that contain a word of ONLY; all without it.
only = $(if $(ONLY),$(foreach path,$1,$(if $(call words_in,$(path)),$(path))),$1)
words_in = $(strip $(foreach word,$(ONLY),$(findstring $(word),$(1:$(BUILD)/%=%))))
# In a recipe: stops make if a word of ONLY is in none of the paths, which $2 describes.
check_only = $(foreach word,$(ONLY),$(if $(findstring $(word),$(1:$(BUILD)/%=%)),, \
    $(error ONLY: no $2 has '$(word)' in its path)))
LEFT_OUT = $(foreach path,$(TEST_PROGRAMS) $(TEST_SUITES), \
    $(foreach word,$(EXCEPT),$(if $(findstring $(word),$(path:$(BUILD)/%=%)),$(path))))
# The long ones go first, so that the short ones fill the time at the end.
CHOSEN_SUITES = $(filter-out $(LEFT_OUT),$(call only,$(TEST_SUITES) $(TEST_PROGRAMS)))

AT_ONCE ?= 1
NEED_A_DISK := %/e2e/checks_test %/file_profiles_test %/report_wording_test %/workloads_test
# These need whole CPUs, or compare a real program's speed with its profile's. MPI's ranks poll, and
# beside other work they are now and then held up for long enough to fail a test of latency.
NEED_THE_CPUS := %/fit_programs_test %/cluster_test %_mpich
ALONE = $(filter $(NEED_A_DISK) $(NEED_THE_CPUS),$(CHOSEN_SUITES))

.PHONY: test test-programs test-libraries
test-libraries:
	@CC='$(CC)' PKG_CONFIG='$(PKG_CONFIG)' sh packaging/check-libraries.sh $(LIBRARIES) check fuse3

# Expanded late, to see the suites of makefiles that are read after this one.
.SECONDEXPANSION:
test-programs: $$(CHOSEN_SUITES)
	@:

# A fresh make, as for `demo`.
test: | $(filter deps,$(MAKECMDGOALS))
	@$(call check_only,$(TEST_PROGRAMS) $(TEST_SUITES),suite)
	@$(MAKE) --no-print-directory test-programs
	@SOURCE_ROOT='$(CURDIR)' BUILD_ROOT='$(abspath $(BUILD))' AT_ONCE='$(AT_ONCE)' \
	    ALONE='$(ALONE)' sh tests/support/run-suites.sh $(CHOSEN_SUITES)

-include $(wildcard $(BUILD)/tests/*/*.d $(BUILD)/tests/unit/*/*.d)
