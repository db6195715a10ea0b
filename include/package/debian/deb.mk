# `make deb` leaves Debian packages in $(BUILD). They hold what `make` built, with its settings.
DEB_VERSION ?= $(VERSION)
# As for Debian's own tools, whoever builds the packages names themselves in these two.
DEBFULLNAME ?= Unnamed local build
DEBEMAIL ?= nobody@profalloc.invalid
DEB_MAINTAINER = $(if $(findstring <,$(DEBEMAIL)),$(DEBEMAIL),$(DEBFULLNAME) <$(DEBEMAIL)>)
DEB_TREE := $(BUILD)/debian

# The command is linked again for the packages' folders, in a copy of the build. debhelper takes
# the files' dates from the changelog.
.PHONY: deb
deb: all
	$(RM) -r $(DEB_TREE) $(addprefix $(BUILD)/*profalloc*_*.,deb ddeb buildinfo changes)
	mkdir -p $(DEB_TREE)/build
	cp -a $(BUILD)/objects $(BUILD)/settings $(DEB_TREE)/build
	ln -sr Makefile alloc profile include docs $(DEB_TREE)
	cp -r include/package/debian $(DEB_TREE)
	printf 'Source: profalloc\nMaintainer: %s\n' $(call quoted,$(DEB_MAINTAINER)) | \
	    cat - include/package/debian/control.in >$(DEB_TREE)/debian/control
	printf 'profalloc (%s) unstable; urgency=medium\n\n  * %s\n\n -- %s  %s\n' \
	    $(call quoted,$(DEB_VERSION)) 'The changes of each release are in NEWS.gz.' \
	    $(call quoted,$(DEB_MAINTAINER)) "$$(date -R $(SOURCE_DATE_EPOCH:%=-ud @%))" \
	    >$(DEB_TREE)/debian/changelog
	cd $(DEB_TREE) && MAKEFLAGS= dpkg-buildpackage --build=binary --no-sign --no-pre-clean \
	    --check-builddeps $(DEB_HOST_ARCH:%=--host-arch=%)
