# `make fuzz` runs each libFuzzer target for FUZZ_SECONDS; `make fuzz-profile` runs one. Corpora
# grow in build/fuzz/corpus, and an input that fails is left in build/fuzz/found. To see it fail
# again, give it to build/fuzz/tests/fuzz/TARGET. FUZZ_FLAGS takes libFuzzer's options, and more
# folders of seeds.
FUZZ_SECONDS ?= 600
FUZZ_CC ?= clang
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_TRACES := $(addprefix trace_,blkparse csv iolog msr native strace)
FUZZ_TARGETS := command_line job journal profile result $(FUZZ_TRACES)

$(FUZZ_TARGETS:%=$(BUILD)/tests/fuzz/%): %: %.o $(BUILD)/tests/fuzz/fuzz.o $(ARCHIVE)
	@$(LINK) -fsanitize=fuzzer -o $@ $(filter %.o,$^) $(ARCHIVE) $(LIBS) $(LDLIBS)
$(FUZZ_TRACES:%=$(BUILD)/tests/fuzz/%): $(BUILD)/tests/fuzz/trace.o

.PHONY: fuzz fuzz-programs $(FUZZ_TARGETS:%=fuzz-%)
fuzz: $(FUZZ_TARGETS:%=fuzz-%)

fuzz-programs: | $(filter deps,$(MAKECMDGOALS))
	@$(MAKE) --no-print-directory all
	@$(MAKE) --no-print-directory BUILD=$(FUZZ_BUILD) CC=$(FUZZ_CC) CFLAGS='-O1 -g' \
	    SANITIZE=fuzzer-no-link,address,undefined $(FUZZ_TARGETS:%=$(FUZZ_BUILD)/tests/fuzz/%)
	@sh tests/fuzz/seed.sh $(BUILD)/diskspd $(FUZZ_BUILD)

$(FUZZ_TARGETS:%=fuzz-%): fuzz-%: fuzz-programs
	$(FUZZ_BUILD)/tests/fuzz/$* -max_total_time=$(FUZZ_SECONDS) -timeout=30 \
	    -max_len=$(if $(filter command_line job,$*),2048,$(if $(filter trace_%,$*),8192,131072)) \
	    -close_fd_mask=2 -verbosity=0 -print_final_stats=1 \
	    -dict=$(FUZZ_BUILD)/$(if $(filter trace_%,$*),trace-words,words) \
	    -artifact_prefix=$(FUZZ_BUILD)/found/$*- $(FUZZ_BUILD)/corpus/$* $(FUZZ_FLAGS)
