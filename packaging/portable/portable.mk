# `make portable` builds build/diskspd-portable: the objects of the ordinary program, linked
# statically with the libraries of libraries.txt.
PORTABLE := $(BUILD)/portable
PORTABLE_STAND_INS := $(addprefix $(PORTABLE)/,absent.o encodings.o)
PORTABLE_LIBS := -lexslt -lxslt -lxml2 -lz -llzma -luring -laio -lhwloc -lmount \
    -u iso9660_idinfo -liso9660 -lblkid -lxxhash -lm

.PHONY: portable
# A fresh make, as for `demo`.
portable: | $(filter deps,$(MAKECMDGOALS))
	@$(MAKE) --no-print-directory $(BUILD)/diskspd-portable

# glibc warns of each function that would load a library at run time, so no warning may pass.
$(BUILD)/diskspd-portable: $(BUILD)/src/cli/main.o $(PORTABLE_STAND_INS) $(PORTABLE)/code_pages.o \
    $(PORTABLE)/notices.o $(ARCHIVE) $(PORTABLE)/libmount.a \
    $(addprefix packaging/portable/,check-map.sh libraries.txt)
	$(CC) -pthread -static-pie -s -Wl,-z,relro,-z,now,--gc-sections,--fatal-warnings \
	    -Wl,-Map,$(PORTABLE)/link.map $(LDFLAGS) -o $@ \
	    $$(nm $(PORTABLE_STAND_INS) | sed -n 's/.* T __wrap_/-Wl,--wrap=/p') \
	    $(filter %.o,$^) $(ARCHIVE) -L$(PORTABLE) $(PORTABLE_LIBS)
	@sh packaging/portable/check-map.sh packaging/portable/libraries.txt $(PORTABLE)/link.map $(BUILD)

# With the other archives that the script makes.
$(PORTABLE)/libmount.a: packaging/portable/build-libraries.sh | libraries
	@CC='$(CC)' AR='$(AR)' PKG_CONFIG='$(PKG_CONFIG)' sh $< $(@D)

$(PORTABLE)/code_pages.c: packaging/portable/code-pages.sh
	@mkdir -p $(@D)
	@sh $< > $@

# Made each time and kept if it is the same, since it names the versions that are installed now.
$(PORTABLE)/notices.c: $(PORTABLE)/libmount.a libraries
	@CC='$(CC)' sh packaging/portable/notices.sh packaging/portable/libraries.txt $(@D) \
	    > $(@D)/notices.txt
	@{ echo 'static const unsigned char text[] = {'; \
	    od -An -v -tu1 $(@D)/notices.txt | sed 's/[0-9][0-9]*/&,/g'; \
	    echo '0 }; const char *const portable_notices = (const char *)text;'; } > $@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

$(PORTABLE)/%.o: $(PORTABLE)/%.c
	@$(COMPILE) -Ipackaging/portable -c -o $@ $<

$(PORTABLE)/%.o: packaging/portable/%.c | libraries
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(COMPILE) $(WARNINGS) -c -o $@ $<

-include $(wildcard $(PORTABLE)/*.d)
