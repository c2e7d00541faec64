//! Compiling the component takes long, above all in a debug build, so the code is kept beside the program.

use std::hash::{DefaultHasher, Hash, Hasher};

use wasmtime::component::Component;
use wasmtime::{Config, Engine, OptLevel, Result};

/// The component in `wasm`, with an engine of its own.
pub fn load(wasm: &[u8]) -> Result<Component> {
    // This compiles soonest. A long-lived host should leave the level at its default.
    let engine = Engine::new(Config::new().cranelift_opt_level(OptLevel::None))?;
    let mut hasher = DefaultHasher::new();
    (wasm, engine.precompile_compatibility_hash()).hash(&mut hasher);
    let kept = std::env::current_exe()?.with_file_name(format!("{:x}.cwasm", hasher.finish()));
    if !kept.exists() {
        let partial = kept.with_extension(std::process::id().to_string());
        std::fs::write(&partial, engine.precompile_component(wasm)?)?;
        std::fs::rename(partial, &kept)?;
    }
    // SAFETY: the file holds what `precompile_component` gave, whole.
    unsafe { Component::deserialize_file(&engine, kept) }
}
