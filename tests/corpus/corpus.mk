# `make corpus CORPUS=DIR` tries files and command lines from DiskSpd's users, which belong to their
# authors and are not part of this project. corpus.py says what DIR holds.
.PHONY: corpus
corpus: $(BUILD)/diskspd $(BUILD)/check-sweeps
	@test -d '$(CORPUS)' || { echo 'usage: make corpus CORPUS=FOLDER' >&2; exit 2; }
	@python3 tests/corpus/corpus.py '$(CORPUS)' '$(BUILD)'
