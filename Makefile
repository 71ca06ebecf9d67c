# `make` builds build/diskspd. Only `make deps` installs anything on the machine.
BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

LIBRARIES := libxml-2.0 libxslt libexslt liburing hwloc blkid mount libxxhash zlib
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2
INCLUDES := -Isrc -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
    $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(LIBRARIES) 2>/dev/null))
LIBS := $(shell $(PKG_CONFIG) --libs $(LIBRARIES) 2>/dev/null) -laio -lm

# SANITIZE=address,undefined or SANITIZE=thread; give such a build its own BUILD folder.
ifdef SANITIZE
SANITIZER_FLAGS := -fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer
else
# Fortification needs optimisation, and a distribution's flags may bring their own level.
HARDENING := -fPIE -fstack-protector-strong -fstack-clash-protection \
    $(if $(filter -O1 -O2 -O3 -Os,$(CFLAGS)),$(if $(findstring _FORTIFY_SOURCE,$(CPPFLAGS) $(CFLAGS)),, \
    -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2))
endif
# No -march: vector code is chosen at run time, so that a build runs on any processor of its kind.
COMPILE = $(CC) -std=c11 -pthread $(INCLUDES) $(HARDENING) $(CPPFLAGS) $(CFLAGS) $(SANITIZER_FLAGS) \
    -MMD -MP
LINK = $(CC) -pthread -pie -Wl,-z,relro,-z,now,--as-needed $(CFLAGS) $(SANITIZER_FLAGS) $(LDFLAGS)

SOURCES := $(filter-out src/cluster/% src/record/% src/cli/main.c, \
    $(sort $(wildcard src/*/*.c src/*/*/*.c)))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/embedded.o
EMBEDDED := $(sort $(wildcard profiles/*.xml schema/*.xsd xslt/*.xsl xslt/*/*.xsl))
ARCHIVE := $(BUILD)/libdiskspd.a

.PHONY: all libraries deps demo clean
.DELETE_ON_ERROR:
all: $(BUILD)/diskspd

# Some goals start a make of their own, and two makes must not build the same file at once.
ifneq ($(and $(filter 0,$(MAKELEVEL)),$(word 2,$(MAKECMDGOALS))),)
.NOTPARALLEL:
endif

$(BUILD)/diskspd: $(BUILD)/src/cli/main.o $(ARCHIVE)
	$(LINK) -o $@ $^ $(LIBS) $(LDLIBS)
	@ln -sf diskspd $@-fio

$(ARCHIVE): $(OBJECTS)
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/src/%.o: src/%.c | libraries
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(COMPILE) $(WARNINGS) -c -o $@ $<

$(BUILD)/embedded.c: Makefile packaging/embed.sh LICENSE $(EMBEDDED)
	@mkdir -p $(@D)
	@sh packaging/embed.sh LICENSE $(EMBEDDED) > $@

$(BUILD)/embedded.o: $(BUILD)/embedded.c
	@$(COMPILE) -c -o $@ $<

libraries:
	@CC='$(CC)' PKG_CONFIG='$(PKG_CONFIG)' sh packaging/check-libraries.sh $(LIBRARIES)

# Alone it installs everything; with other goals, as in `make deps demo`, only what they need.
deps:
	@sh packaging/install-deps.sh $(filter-out deps,$(MAKECMDGOALS))

# The flags above are read when make starts, so a goal that follows `deps` needs a fresh make.
demo: | $(filter deps,$(MAKECMDGOALS))
	@$(MAKE) --no-print-directory all
	$(BUILD)/diskspd -X profiles/quick.xml $(BUILD)/demo.dat -Rxml > $(BUILD)/demo.xml
	xsltproc xslt/text.xsl $(BUILD)/demo.xml
	xsltproc xslt/html.xsl $(BUILD)/demo.xml > $(BUILD)/demo.html
	@rm -f $(BUILD)/demo.dat
	@echo "The same result as a page: $(BUILD)/demo.html"

clean:
	rm -rf $(BUILD)

include $(wildcard src/*/*.mk tests/*.mk tests/*/*.mk packaging/*.mk packaging/*/*.mk)
-include $(wildcard $(BUILD)/src/*/*.d $(BUILD)/src/*/*/*.d)
