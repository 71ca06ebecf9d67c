# The reports as their readers meet them: in Chromium, and in real CSV, JSON, Markdown and JUnit
# parsers. SCREENSHOTS=FOLDER keeps a picture of each page, to be looked at.
TEST_SUITES += tests/browser/reports.sh

tests/browser/reports.sh: | $(BUILD)/diskspd
