PAGES := $(sort $(wildcard Documentation/*.1))

# The pages go into the program, so that `kft help` works wherever it is copied.
$(PROGRAM): $(B)/pages.o

$(B)/pages.c: $(PAGES) Documentation Documentation/rules.mk
	$(call say,GEN)
	@mkdir -p $(@D)
	$(Q){ printf '#include "cmd/cli/pages.h"\nconst struct page pages[] = {\n'; \
	for page in $(PAGES); do \
		printf '{"%s",\n' "$$(basename "$$page" .1)"; \
		od -An -v -tx1 "$$page" | sed 's/ /\\x/g; s/.*/"&"/'; \
		echo '},'; \
	done; echo '{0}};'; } >$@

$(B)/pages.o: $(B)/pages.c cmd/cli/pages.h | libraries
	$(call say,CC)
	$(Q)$(CC) $(KFT_CPPFLAGS) $(KFT_CFLAGS) -c -o $@ $<
