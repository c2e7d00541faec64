//! A debug build of wasmtime is slow to compile the component, so the test hosts keep the code beside them.

use std::hash::{DefaultHasher, Hash, Hasher};

use wasmtime::component::Component;
use wasmtime::{Engine, Result};

pub fn load(engine: &Engine, wasm: &[u8]) -> Result<Component> {
    let mut hasher = DefaultHasher::new();
    (wasm, engine.precompile_compatibility_hash()).hash(&mut hasher);
    let kept = std::env::current_exe()?.with_file_name(format!("{:x}.cwasm", hasher.finish()));
    if !kept.exists() {
        let partial = kept.with_extension(std::process::id().to_string());
        std::fs::write(&partial, engine.precompile_component(wasm)?)?;
        std::fs::rename(partial, &kept)?;
    }
    // SAFETY: the file holds what `precompile_component` gave, whole.
    unsafe { Component::deserialize_file(engine, kept) }
}
