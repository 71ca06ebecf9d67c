# `make corpus CORPUS=DIR` tries files and command lines from the users of DiskSpd and fio,
# which belong to their authors and are not part of this project. The scripts say what DIR holds.
.PHONY: corpus
corpus: $(BUILD)/diskspd $(BUILD)/check-sweeps
	@test -d '$(CORPUS)' || { echo 'usage: make corpus CORPUS=FOLDER' >&2; exit 2; }
	@python3 tests/corpus/corpus.py '$(CORPUS)' '$(BUILD)'
	@python3 tests/corpus/fio_jobs.py '$(CORPUS)/fio-jobs.jsonl' '$(BUILD)'
