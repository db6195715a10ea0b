//! Has the project's Makefile build libprofalloc.a, and links it.

use std::env;
use std::process::{exit, Command};

fn fail(reason: &str) -> ! {
    eprintln!("profalloc: {reason}");
    exit(1)
}

fn from_cargo(name: &str) -> String {
    env::var(name).unwrap_or_else(|error| fail(&format!("{name}: {error}")))
}

/// Reads CC, CFLAGS or AR under the names that the `cc` crate has made usual.
fn setting(name: &str) -> Option<String> {
    let target = from_cargo("TARGET");
    let side = if is_cross() { "TARGET" } else { "HOST" };
    [
        format!("{name}_{target}"),
        format!("{name}_{}", target.replace('-', "_")),
        format!("{side}_{name}"),
        name.to_string(),
    ]
    .iter()
    .find_map(|variable| {
        println!("cargo:rerun-if-env-changed={variable}");
        env::var(variable).ok().filter(|value| !value.is_empty())
    })
}

fn is_cross() -> bool {
    from_cargo("TARGET") != from_cargo("HOST")
}

fn main() {
    let [machine, system, libc, width] = ["ARCH", "OS", "ENV", "POINTER_WIDTH"]
        .map(|part| from_cargo(&format!("CARGO_CFG_TARGET_{part}")));
    if !matches!(
        (&*machine, &*system, &*libc, &*width),
        ("x86_64" | "aarch64", "linux", "gnu", "64")
    ) {
        fail(&format!(
            "it needs Linux with glibc on x86-64 or aarch64, and the target is {}. List it under \
             [target.'cfg(all(target_os = \"linux\", target_env = \"gnu\"))'.dependencies]",
            from_cargo("TARGET")
        ));
    }
    let compiler = setting("CC").unwrap_or_else(|| match is_cross() {
        true => format!("{machine}-linux-gnu-gcc"),
        false => "cc".to_string(),
    });
    let folder = from_cargo("OUT_DIR");
    let status = Command::new(".sources/include/package/build_in.sh")
        .args([&folder, &compiler, &setting("CFLAGS").unwrap_or_default()])
        .args(["make", "build/libprofalloc.a"])
        .args(setting("AR").map(|archiver| format!("AR={archiver}")))
        // make takes its jobs from cargo's.
        .env("MAKEFLAGS", env::var("CARGO_MAKEFLAGS").unwrap_or_default())
        .status()
        .unwrap_or_else(|error| fail(&format!("cannot run build_in.sh: {error}")));
    if !status.success() {
        fail(&format!(
            "the C library did not build. It needs GNU make and gcc or clang; CC is {compiler}"
        ));
    }
    println!("cargo:rerun-if-changed=.sources");
    println!("cargo:rustc-link-search=native={folder}/build");
    println!("cargo:rustc-link-lib=static=profalloc");
    // For the build script of a crate whose C code includes profalloc.h: DEP_PROFALLOC_INCLUDE.
    println!("cargo:include={folder}/include");
}
