"""Builds the component from this crate, and tells whether the committed one is stale.

python guest/component.py toolchain     install what is missing; print the folders to put on PATH
python guest/component.py build OUT     build, componentise and validate
python guest/component.py check FILE    fail unless FILE was built from these sources and is under 5 MB
"""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TARGET = "wasm32-unknown-unknown"
RUST = "1.96.0"
WASM_TOOLS = "1.263.0"
TOOLS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tool-slimmer"
SOURCES = [
    "Cargo.toml",
    "Cargo.lock",
    "wit/*",
    "guest/Cargo.toml",
    "guest/build/*",
    "guest/data/**/*",
    "guest/src/**/*",
]
MOST_BYTES = 5_000_000
SECTION = b"tool-slimmer-sources"


def run(*command: str | Path) -> str:
    """Run a command in the repository and return what it printed."""
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def has_target() -> bool:
    """Whether the `rustc` on PATH can build for WebAssembly."""
    return (
        bool(shutil.which("rustc"))
        and Path(run("rustc", "--print", "target-libdir", "--target", TARGET).strip()).is_dir()
    )


def toolchain() -> list[Path]:
    """Put Rust for WebAssembly and wasm-tools on PATH, installed if need be; return the added folders."""
    added: list[Path] = []

    def use(prefix: Path) -> None:
        added.append(prefix / "bin")
        os.environ["PATH"] = f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}"

    if not has_target():
        if shutil.which("micromamba"):
            prefix = TOOLS / f"rust-{RUST}"
            if not (prefix / "lib" / "rustlib" / TARGET).is_dir():
                machine = os.uname().machine.replace("arm64", "aarch64")
                host = f"{machine}-{'apple-darwin' if sys.platform == 'darwin' else 'unknown-linux-gnu'}"
                packages = [f"{name}={RUST}" for name in ("rust", f"rust-std-{host}", f"rust-std-{TARGET}")]
                run("micromamba", "create", "-qy", "-p", prefix, "--no-deps", "-c", "conda-forge", *packages)
            use(prefix)
        elif shutil.which("rustup"):
            run("rustup", "target", "add", TARGET)
            run("rustup", "component", "add", "clippy", "rustfmt")
        else:
            sys.exit("Building the component needs Rust. Install rustup or micromamba, then run this again.")
    use(TOOLS / "wasm-tools")
    if not shutil.which("wasm-tools"):
        features = ["--no-default-features", "--features", "component,validate"]
        run(
            "cargo",
            "install",
            f"wasm-tools@{WASM_TOOLS}",
            "--locked",
            "--debug",
            *features,
            "--root",
            added[-1].parent,
        )
    return added


def stamp() -> bytes:
    """A WebAssembly custom section that holds a hash of the sources."""
    digest = hashlib.sha256()
    for path in sorted(path for pattern in SOURCES for path in ROOT.glob(pattern) if path.is_file()):
        digest.update(path.relative_to(ROOT).as_posix().encode() + b"\0")
        digest.update(path.read_bytes().replace(b"\r\n", b"\n") + b"\0")
    body = bytes([len(SECTION)]) + SECTION + digest.hexdigest().encode()
    return bytes([0, len(body)]) + body


def build(out: Path) -> None:
    """Write the component to `out`."""
    toolchain()
    run("cargo", "fetch", "--locked")
    # Panic locations would otherwise carry the builder's folders into the binary.
    cargo_home = os.environ.get("CARGO_HOME") or Path.home() / ".cargo"
    folders = [*Path(cargo_home, "registry", "src").glob("*"), ROOT]
    flags = ["-Ctarget-feature=+simd128", *(f"--remap-path-prefix={folder}=." for folder in folders)]
    # The linker otherwise pads every address in the code to five bytes.
    flags.append("-Clink-arg=--compress-relocations")
    os.environ["CARGO_ENCODED_RUSTFLAGS"] = "\x1f".join(flags)
    run("cargo", "build", "--locked", "--release", "--package", "tool-slimmer-guest", "--target", TARGET)
    built = Path(os.environ.get("CARGO_TARGET_DIR") or ROOT / "target") / TARGET / "release"
    out.parent.mkdir(parents=True, exist_ok=True)
    draft = out.with_suffix(f".{os.getpid()}.draft")
    run("wasm-tools", "component", "new", built / "tool_slimmer_guest.wasm", "-o", draft)
    draft.write_bytes(draft.read_bytes() + stamp())
    run("wasm-tools", "validate", draft)
    if "\n  import " in run("wasm-tools", "component", "wit", draft):
        sys.exit("The component imports something. A dependency has gained a feature that needs a host.")
    draft.replace(out)


def main(arguments: list[str]) -> None:
    """Run the command in `arguments`."""
    match arguments:
        case ["toolchain"]:
            print(os.pathsep.join(map(str, toolchain())))
        case ["build", out]:
            build(Path(out).resolve())
        case ["check", path]:
            if not Path(path).read_bytes().endswith(stamp()):
                sys.exit(f"{path} was built from other sources. Run `make component` and commit it.")
            if Path(path).stat().st_size >= MOST_BYTES:
                sys.exit(f"{path} must stay under {MOST_BYTES:,} bytes. Trim guest/data or the code.")
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main(sys.argv[1:])
