# `make lint` runs every static check, and `make format` lays the C out. With ONLY=src/host, the
# slow checks (compiler warnings and clang-tidy) cover only the paths that contain the word.
C_FILES := $(sort $(wildcard src/*/*.[ch] src/*/*/*.[ch] packaging/*.c packaging/*/*.[ch] \
    tests/*/*.[ch] tests/*/*/*.[ch]))
SHELL_FILES := $(sort $(wildcard .ci/run packaging/*.sh packaging/*/*.sh packaging/*.bash \
    tests/*/*.sh tests/*/*/*.sh))
PYTHON_FILES := $(sort $(wildcard packaging/*.py tests/*/*.py tests/*/*/*.py))
TYPED_PYTHON_FILES := $(filter packaging/% tests/bench/%,$(PYTHON_FILES))

LINT_FLAGS = -std=c11 $(INCLUDES) $(TEST_INCLUDES) \
    $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags mpi-c 2>/dev/null)) $(LIBBPF_INCLUDES)
LINT_STAMPS = $(patsubst %.c,$(BUILD)/lint/%.passed,$(call only,$(filter %.c,$(C_FILES))))
# The kernel hands the probe its pointers as numbers, and libbpf's macros take the size of pointers.
PROBE_EXEMPTIONS := -performance-no-int-to-ptr,-bugprone-sizeof-expression

# Optimised, since the compiler finds some of its warnings only then.
$(BUILD)/lint/%.passed: %.c .clang-tidy
	@mkdir -p $(@D)
	@echo "LINT $<"
	@$(CC) $(LINT_FLAGS) -O2 $(WARNINGS) -Werror -MMD -MP -MT $@ -MF $(@:.passed=.d) -S -o /dev/null $<
	@clang-tidy --quiet $< -- $(LINT_FLAGS) $(WARNINGS) -Werror -fno-caret-diagnostics
	@touch $@

$(BUILD)/lint/%.bpf.passed: %.bpf.c .clang-tidy
	@mkdir -p $(@D)
	@echo "LINT $<"
	@$(CLANG) $(PROBE_FLAGS) -Werror -MMD -MP -MT $@ -MF $(@:.passed=.d) -S -o /dev/null $<
	@clang-tidy --quiet --checks=$(PROBE_EXEMPTIONS) $< -- $(PROBE_FLAGS) -Werror -fno-caret-diagnostics
	@touch $@

.PHONY: lint lint-format lint-includes lint-circles lint-shell lint-python lint-c format
lint: | $(filter deps,$(MAKECMDGOALS))
	@$(MAKE) --no-print-directory -k lint-format lint-includes lint-circles lint-shell lint-python lint-c

lint-format:
	@clang-format --dry-run -Werror $(C_FILES)

lint-includes:
	@sh tests/lint/includes.sh $(CC) $(LINT_FLAGS)

# Of the one file that needs MPI to build, only the includes count.
lint-circles: $(SOURCES:%.c=$(BUILD)/%.o) $(CLUSTER_OBJECTS) $(RECORD_OBJECTS)
	@sh tests/lint/circles.sh $(BUILD) $^

lint-shell:
	@shellcheck $(SHELL_FILES)

lint-python:
	@flake8 --max-line-length 100 $(PYTHON_FILES)
	@$(if $(TYPED_PYTHON_FILES),mypy --strict --cache-dir $(BUILD)/lint/mypy $(TYPED_PYTHON_FILES))

lint-c: $(LINT_STAMPS)
	@:$(call check_only,$(filter %.c,$(C_FILES)),C source file)

format:
	clang-format -i $(C_FILES)

-include $(wildcard $(BUILD)/lint/*/*.d $(BUILD)/lint/*/*/*.d $(BUILD)/lint/*/*/*/*.d)
