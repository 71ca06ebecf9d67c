# `make bench` measures the product beside fio, dd and a bare loop, in about 45 minutes.
#   ONLY='reads pacing/rate'   the cases whose names contain one of the words
#   FIO=path                   another fio
#   BENCH_FLAGS=--help         the rest: rounds, seconds, the folder, showing the commands
FIO ?= fio
BARE_LOOPS := $(BUILD)/tests/bench/bare $(BUILD)/tests/bench/bare_files
LONG_TRACE := $(BUILD)/tests/bench/long_trace

$(BARE_LOOPS) $(LONG_TRACE): %: %.o $(ARCHIVE)
	@$(LINK) -o $@ $^ $(LIBS) $(LDLIBS)

.PHONY: bench
bench: | $(filter deps,$(MAKECMDGOALS))
	@$(MAKE) --no-print-directory all $(BARE_LOOPS) $(LONG_TRACE) $(MPI_PROGRAM) $(RECORD_PROGRAM)
	@python3 -B tests/bench/bench.py --build $(BUILD) --fio '$(FIO)' $(BENCH_FLAGS) $(ONLY)
