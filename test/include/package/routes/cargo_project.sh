#!/bin/bash
# Checks the crate, then builds a workspace that has it as a git dependency, and reads its program.
# shellcheck source=test/include/package/routes/newcomer.sh
. "$(dirname "$0")/newcomer.sh"

export CARGO_HOME=$scratch/home CARGO_TARGET_DIR=$scratch/target
url=$(publish)
git clone --quiet "$url" "$scratch/crate"
cd "$scratch/crate/include/package/cargo"

# These take the archive that is built already, through cargo's override of a build script.
mkdir .cargo
cat >.cargo/config.toml <<EOF
[target.$(rustc -vV | sed -n 's/^host: //p').profalloc]
rustc-link-search = ["native=$build"]
rustc-link-lib = ["static=profalloc"]
EOF
cargo fmt --check
rustfmt --check --edition 2021 "$routes/storefront.rs"
cargo clippy --quiet --all-targets -- -Dwarnings
clippy-driver --edition 2021 --emit metadata --out-dir "$scratch" -Dwarnings build.rs
RUSTDOCFLAGS=-Dwarnings cargo doc --quiet
cargo test --quiet
expect "the example's tag" "$(cargo run --quiet --example cache 2>&1)" '^ +[0-9]{8} .* pages '
expect "the crate's version" "$(cargo pkgid)" "[@:]$("$build/profalloc" --version | cut -d' ' -f2)$"

mkdir -p "$scratch/workspace/shop/src"
cd "$scratch/workspace"
cp "$routes/storefront.rs" shop/src/main.rs
printf '[workspace]\nmembers = ["shop"]\n' >Cargo.toml
cat >shop/Cargo.toml <<EOF
[package]
name = "shop"
version = "0.1.0"
edition = "2021"

[dependencies]
profalloc = { git = "$url" }
EOF
# -O0 takes a third of the time. The rate is for a run, and must not be built in.
CFLAGS='-O0 -g0' PROFALLOC_SAMPLE_RATE=0 cargo build --quiet

coproc SHOP { exec "$CARGO_TARGET_DIR/debug/shop"; }
read -r id _ <&"${SHOP[0]}"
report=$("$build/profalloc" report "$id")
echo >&"${SHOP[1]}"
wait "$id"
expect "Rust's line heads its stack" "$report" '^ +64(\.0)? MiB .*shop::load_catalog .*main.rs:12'
expect "libc shares the heap" "$report" '^ +32(\.0)? MiB .*shop::copy_in_libc .*main.rs:18'

cargo vendor --quiet >/dev/null
vendored=vendor/profalloc/.sources
plan=$($vendored/include/package/build_in.sh plan cc '' make --dry-run build/libprofalloc.a)
expect "a vendored copy has the sources" "$plan" ' -c alloc/entry/malloc.c'
diff -r "$checkout/profile" $vendored/profile
