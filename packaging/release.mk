# `make dist` builds the source archive, and `make deb` the Debian packages from that archive.
RELEASE := diskspd-$(VERSION)
RELEASED_PATHS := .ci .clang-format .clang-tidy .gitignore .pre-commit-hooks.yaml LICENSE \
    Makefile README.md docs packaging profiles schema src tests xslt
# Whoever publishes a package puts their own name and address here.
MAINTAINER ?= The diskspd for Linux contributors <diskspd@maintainers.invalid>

.PHONY: dist deb
dist:
	@mkdir -p $(BUILD)
	tar -czf $(BUILD)/$(RELEASE).tar.gz --sort=name --owner=0 --group=0 --numeric-owner \
	    --mtime='$(VERSION_DATE) UTC' --exclude=__pycache__ --transform='s,^,$(RELEASE)/,' \
	    $(RELEASED_PATHS)

deb: dist | $(filter deps,$(MAKECMDGOALS))
	sh packaging/build-deb.sh $(BUILD) '$(VERSION)' '$(VERSION_DATE)' '$(MAINTAINER)'
