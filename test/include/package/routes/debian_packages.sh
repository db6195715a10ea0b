#!/bin/bash
# Checks what `make deb` left, and takes the packages through their life in a scratch system.
# shellcheck source=test/include/package/routes/newcomer.sh
. "$(dirname "$0")/newcomer.sh"

cd "$scratch"
mkdir first next
cp "$build"/{profalloc,libprofalloc1,libprofalloc-dev}_*.deb first

# The licence is the owner's to choose.
lintian --allow-root --fail-on error,warning --suppress-tags no-copyright-file first/*.deb
echo "ok: lintian"

for package in first/*.deb; do
    dpkg-deb --raw-extract "$package" unpacked
    sed -i -E 's/^Version: .*/&+1/; s/\(= ([^)]*)\)/(= \1+1)/' unpacked/DEBIAN/control
    dpkg-deb -Znone --build unpacked next >/dev/null
    rm -r unpacked
done

cp "$routes"/{newcomer.sh,package_life.sh,complete.zsh,storefront.c} .
"$routes/in_scratch_system.sh" "$scratch" ./package_life.sh .
