# make        build ./kft
# make static  build build/static/kft, which needs no libraries
# make install   install it, its manual, completions and libkft, by PREFIX and DESTDIR; or uninstall
# make dist, deb, rpm  make a source archive, or packages, in build/
# make demo   trace a command in a throwaway guest
# make test   run the tests; the live ones run in guests
# make bench  measure kft beside its peers
# make lint   check the format and run the linters
VERSION := 0.1.0
SONAME := libkft.so.0
B ?= build
PROGRAM ?= kft
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
CLANG ?= clang

# An optional feature has rows in packaging/libraries.txt, the sources that need them, and those
# that take their place without it. WITH=FEATURE insists on one, and WITHOUT=FEATURE leaves it out.
OPTIONAL := bpf ncurses
SOURCES_WITH_bpf := $(addprefix lib/source/live/,bpf_object.c syscall_source.c tally_program.c \
	tally_source.c)
SOURCES_WITHOUT_bpf := lib/source/live/without_bpf.c
SOURCES_WITHOUT_ncurses := cmd/browse/without_ncurses.c
SOURCES_WITH_ncurses := $(filter-out $(SOURCES_WITHOUT_ncurses),$(wildcard cmd/browse/*.c))

TOOLCHAIN = $(foreach name,CC CLANG PKG_CONFIG CPPFLAGS LDFLAGS WITH WITHOUT FEATURES, \
	$(name)='$(subst ','\'',$($(name)))')
LIBRARIES = $(TOOLCHAIN) packaging/libraries
FEATURES := $(shell $(LIBRARIES) features)
PACKAGES := $(shell $(LIBRARIES) modules)
LEFT_OUT := $(foreach name,$(OPTIONAL), \
	$(SOURCES_$(if $(filter $(name),$(FEATURES)),WITHOUT,WITH)_$(name)))
# Its name changes with the features, so that everything is linked again.
FEATURES_STAMP := $(B)/features$(subst $() ,,$(FEATURES:%=-%)).stamp

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla -Wwrite-strings -Wstrict-prototypes \
	-Wmissing-prototypes -Wconversion -Wno-sign-conversion $(if $(WERROR),-Werror)
# Recursive, so that pkg-config runs only once the libraries have been installed and checked.
KFT_CPPFLAGS = -D_GNU_SOURCE -DKFT_VERSION='"$(VERSION)"' -Ilib -I. -I$(B) \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES))) $(CPPFLAGS)
# GCC would clear and copy each event with x86's string instructions, which are slow to start.
BY_VECTORS := strategy=vector_loop:256:noalign,libcall:-1:noalign
TUNING := $(shell $(CC) -mmemset-$(BY_VECTORS) -E - </dev/null >/dev/null 2>&1 && \
	echo -mmemset-$(BY_VECTORS) -mmemcpy-$(BY_VECTORS))
KFT_CFLAGS = -std=gnu11 -pthread $(WARNINGS) $(TUNING) $(CFLAGS)
KFT_LIBS = -Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -liberty $(LDLIBS)

LIB_SOURCES := $(wildcard lib/*/*.c lib/*/*/*.c)
CMD_SOURCES := $(wildcard cmd/*.c cmd/*/*.c)
LIB_OBJECTS := $(patsubst %.c,$(B)/%.o,$(filter-out $(LEFT_OUT),$(LIB_SOURCES)))
CMD_OBJECTS := $(patsubst %.c,$(B)/%.o,$(filter-out $(LEFT_OUT),$(CMD_SOURCES)))

Q := $(if $(V),,@)
say = $(if $(V),,@printf '  %-5s %s\n' $(1) $@)

.PHONY: all clean libraries
.DELETE_ON_ERROR:
all: $(PROGRAM) $(B)/libkft.so

$(PROGRAM): $(CMD_OBJECTS) $(B)/libkft.a
	$(call say,LINK)
	$(Q)$(CC) $(KFT_CFLAGS) $(LDFLAGS) -o $@ $^ $(KFT_LIBS)

libraries:
	@$(LIBRARIES) check

$(FEATURES_STAMP):
	@mkdir -p $(@D) && rm -f $(B)/features*.stamp && touch $@

$(B)/libkft.a: $(LIB_OBJECTS) $(FEATURES_STAMP)
	$(call say,AR)
	$(Q)rm -f $@ && $(AR) qcs $@ $(LIB_OBJECTS)

$(LIB_SOURCES:%.c=$(B)/%.o): KFT_CFLAGS += -fPIC -fvisibility=hidden

# It takes from the archive only what reading needs.
$(B)/libkft.so: $(filter $(B)/lib/api/%,$(LIB_OBJECTS)) $(B)/libkft.a lib/api/libkft.map
	$(call say,LINK)
	$(Q)$(CC) $(KFT_CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME),-z,defs \
		-Wl,--version-script,$(filter %.map,$^) -o $@ $(filter-out %.map,$^) $(KFT_LIBS)

$(B)/%.o: %.c Makefile | libraries
	$(call say,CC)
	@mkdir -p $(@D)
	$(Q)$(CC) $(KFT_CPPFLAGS) $(KFT_CFLAGS) -MMD -MP -c -o $@ $<

# The assembler includes these, so the compiler does not list them.
$(B)/lib/output/view/flame_page.o: $(wildcard lib/output/view/flame/*)

clean:
	rm -rf $(B) $(PROGRAM)

include lib/source/live/bpf/rules.mk
include Documentation/rules.mk packaging/rules.mk tests/rules.mk tests/fuzz/rules.mk
-include $(patsubst %.c,$(B)/%.d,$(LIB_SOURCES) $(CMD_SOURCES))
