# `make bench` measures the product beside fio, dd and a bare loop, in about ten minutes.
#   ONLY='reads pacing/rate'   the cases whose names contain one of the words
#   FIO=path                   another fio
#   BENCH_FLAGS=--help         the rest: rounds, seconds, the folder, showing the commands
FIO ?= fio
BARE_LOOP := $(BUILD)/tests/bench/bare

$(BARE_LOOP): $(BARE_LOOP).o
	@$(LINK) -o $@ $^ $(LIBS) $(LDLIBS)

.PHONY: bench
bench: | $(filter deps,$(MAKECMDGOALS))
	@$(MAKE) --no-print-directory all $(BARE_LOOP) $(MPI_PROGRAM)
	@python3 -B tests/bench/bench.py --build $(BUILD) --fio '$(FIO)' $(BENCH_FLAGS) $(ONLY)
