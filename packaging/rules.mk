PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
SHARE := $(PREFIX)/share
NAME := kft-$(VERSION)

# Each is MODE:SOURCE:PLACE.
INSTALLED = 755:$(PROGRAM):$(PREFIX)/bin/kft \
	644:$(B)/libkft.so:$(LIBDIR)/$(SONAME) \
	644:lib/api/kft.h:$(PREFIX)/include/kft.h \
	644:$(B)/kft.pc:$(LIBDIR)/pkgconfig/kft.pc \
	644:completions/kft.bash:$(SHARE)/bash-completion/completions/kft \
	644:completions/_kft:$(SHARE)/zsh/$(ZSH_FOLDER)/_kft \
	644:completions/kft.fish:$(SHARE)/fish/vendor_completions.d/kft.fish \
	$(foreach page,$(PAGES),644:$(page):$(SHARE)/man/man1/$(notdir $(page)))
ZSH_FOLDER ?= site-functions
part = $(word $(1),$(subst :, ,$(2)))
# The loader's cache is the machine's, so a staged or private install leaves it alone.
LDCONFIG = $(if $(DESTDIR)$(filter-out /usr /usr/local,$(PREFIX)),:,ldconfig)

.PHONY: install uninstall static archives dist deb rpm $(B)/kft.pc

$(B)/kft.pc:
	@mkdir -p $(@D)
	$(Q)rm -f $@ && printf '%s\n' 'Name: kft' 'Description: Reads the recordings of kft and trace-cmd' \
		'Version: $(VERSION)' 'Cflags: -I$(PREFIX)/include' 'Libs: -L$(LIBDIR) -lkft' >$@

install: all $(B)/kft.pc
	$(Q)set -e; $(foreach each,$(INSTALLED), \
		install -D -m $(call part,1,$(each)) $(call part,2,$(each)) "$(DESTDIR)$(call part,3,$(each))";)
	$(Q)ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libkft.so"
	$(Q)$(LDCONFIG)

uninstall:
	$(Q)rm -f $(foreach each,$(INSTALLED),"$(DESTDIR)$(call part,3,$(each))") "$(DESTDIR)$(LIBDIR)/libkft.so"
	$(Q)$(LDCONFIG)

static: $(B)/static/kft

archives: libraries
	@$(LIBRARIES) archives

$(B)/static/kft: $(CMD_OBJECTS) $(B)/pages.o $(B)/packaging/static.o $(B)/libkft.a | archives
	$(call say,LINK)
	@mkdir -p $(@D)
	$(Q)$(CC) $(KFT_CFLAGS) $(LDFLAGS) -static -Wl,--wrap=dlopen,--strip-debug -o $@ $^ \
		$(shell $(PKG_CONFIG) --static --libs $(PACKAGES)) -liberty -ldl $(LDLIBS)

# Of the last commit.
dist:
	@mkdir -p $(B)
	git archive --prefix=$(NAME)/ -o $(B)/$(NAME).tar.gz HEAD

deb:
	@tests/setup build deb
	@$(MAKE) --no-print-directory dist
	rm -rf $(B)/deb && mkdir $(B)/deb && tar -C $(B)/deb -xf $(B)/$(NAME).tar.gz
	cd $(B)/deb/$(NAME) && cp -r packaging/debian . && env -u MAKEFLAGS -u B dpkg-buildpackage -b --no-sign

# Outside an RPM distribution, its database cannot know the build's dependencies: `make` checks them.
rpm: dist
	@tests/setup build rpm
	rm -rf $(B)/rpm
	env -u MAKEFLAGS -u B rpmbuild -bb --define '_topdir $(abspath $(B)/rpm)' \
		--define '_sourcedir $(abspath $(B))' $$(rpm -q rpm >/dev/null 2>&1 || echo --nodeps) \
		$(RPMFLAGS) packaging/kft.spec
