# `make install` and `make uninstall`, with the files that pkg-config, CMake and the shells read.
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
LDCONFIG ?= /sbin/ldconfig

# Not every shell expands the ~ in PREFIX=~/.local, and pkg-config needs absolute paths.
absolute = $(shell realpath -ms -- $(call quoted,$(if $(filter ~ ~/%,$(firstword $1)),$(HOME)$(1:~%=%),$1)/))
# $(call installed,FOLDER) is where the folder's files are written, quoted for the shell.
installed = $(call quoted,$(DESTDIR)$(call absolute,$1))
# $(call relative,FOLDER,FROM). The command and the CMake package work from a tree that was moved.
relative = $(shell realpath -ms --relative-to=$(call quoted,$(call absolute,$2)) \
    $(call quoted,$(call absolute,$1)))

LIBDIR_FROM_BINDIR := $(call relative,$(LIBDIR),$(BINDIR))
LAYOUT_SETTING := $(BUILD)/settings/layout.mk
LAYOUT_FLAGS := -DPFA_LIBDIR_FROM_BINDIR='"$(LIBDIR_FROM_BINDIR)"'
LAYOUT_OBJECTS := $(call objects,$(call mentioning,PFA_LIBDIR_FROM_BINDIR,$(COMMAND_SOURCES)))
$(LAYOUT_OBJECTS): private LIBRARY_FLAGS += $(LAYOUT_FLAGS)
$(LAYOUT_OBJECTS): $(LAYOUT_SETTING)

CMAKEDIR = $(LIBDIR)/cmake/profalloc
CMAKE_FILES := profalloc-config.cmake profalloc-config-version.cmake
MAN_PAGES := $(call find,docs profile,%.1 %.3)
man_path = $(call installed,$(MANDIR))/man$(subst .,,$(suffix $1))/$(notdir $1)
# Each function's name leads to the page that describes them all.
API_NAMES = $(sort $(shell grep -oP '^(?!static)\w.*\b\Kprofalloc_\w+(?=\x28)' include/profalloc.h))

SHELLS := bash zsh fish
COMPLETION_bash := bash-completion/completions/profalloc
COMPLETION_zsh := zsh/site-functions/_profalloc
COMPLETION_fish := fish/vendor_completions.d/profalloc.fish
completion_path = $(call installed,$(DATADIR))/$(COMPLETION_$1)

empty :=
substitution = -e $(call quoted,s|@$1@|$(subst |,\|,$(subst &,\&,$2))|g)
# pkg-config splits at a space unless a backslash precedes it.
pc_path = $(subst $(empty) ,\\ ,$(call absolute,$1))
# $(call install_template,NAME,FOLDER) installs NAME.in with its @WORDS@ filled in.
install_template = sed $(call substitution,VERSION,$(VERSION)) $(call substitution,MAJOR,$(MAJOR)) \
    $(call substitution,SHARED_FILE,libprofalloc.so.$(VERSION)) \
    $(call substitution,PREFIX,$(call pc_path,$(PREFIX))) \
    $(call substitution,LIBDIR_FROM_PREFIX,$(call relative,$(LIBDIR),$(PREFIX))) \
    $(call substitution,INCLUDEDIR_FROM_PREFIX,$(call relative,$(INCLUDEDIR),$(PREFIX))) \
    $(call substitution,INCLUDEDIR_FROM_LIBDIR,$(call relative,$(INCLUDEDIR),$(LIBDIR))) \
    include/package/$1.in | install -Dm644 /dev/stdin $(call installed,$2)/$1

# Otherwise programs would not find a library in /usr/local/lib.
REFRESH_LOADER = $(if $(DESTDIR),,if [ -w /etc/ld.so.cache ]; then $(LDCONFIG); fi)

.PHONY: install uninstall
install: all
	install -Dm644 include/profalloc.h -t $(call installed,$(INCLUDEDIR))
	install -Dm644 $(ARCHIVE) -t $(call installed,$(LIBDIR))
	install -m755 $(LIBRARY) $(call installed,$(LIBDIR))/libprofalloc.so.$(VERSION)
	ln -sf libprofalloc.so.$(VERSION) $(call installed,$(LIBDIR))/$(SONAME)
	ln -sf $(SONAME) $(call installed,$(LIBDIR))/libprofalloc.so
	install -Dm755 $(COMMAND) -t $(call installed,$(BINDIR))
	@$(call install_template,profalloc.pc,$(LIBDIR)/pkgconfig)
	@$(foreach name,$(CMAKE_FILES),$(call install_template,$(name),$(CMAKEDIR)) &&) true
	@$(foreach page,$(MAN_PAGES),install -Dm644 $(page) $(call man_path,$(page)) &&) true
	@cd $(call installed,$(MANDIR))/man3 && for name in $(API_NAMES); do \
	    ln -sf profalloc.3 $$name.3 || exit; done
	@$(foreach name,$(SHELLS), \
	    install -Dm644 include/package/completions/profalloc.$(name) $(call completion_path,$(name)) &&) true
	@$(REFRESH_LOADER)

uninstall:
	$(RM) $(call installed,$(INCLUDEDIR))/profalloc.h $(call installed,$(BINDIR))/profalloc
	$(RM) $(foreach name,.a .so .so.$(MAJOR) .so.$(VERSION), \
	    $(call installed,$(LIBDIR))/libprofalloc$(name))
	$(RM) -r $(call installed,$(LIBDIR))/pkgconfig/profalloc.pc $(call installed,$(CMAKEDIR))
	@$(RM) $(foreach page,$(MAN_PAGES) $(API_NAMES:=.3),$(call man_path,$(page)))
	@$(RM) $(foreach name,$(SHELLS),$(call completion_path,$(name)))
	@$(REFRESH_LOADER)
