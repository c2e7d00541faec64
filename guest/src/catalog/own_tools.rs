//! The names of Tool Slimmer's own tools. Those through which a model reaches hidden ones are the bridge.

pub const FIND_TOOLS: &str = "find_tools";
pub const USE_TOOL: &str = "use_tool";
pub const FULL_TOOLS: &str = "tool_slimmer_request_full_tools";
pub const HYDRATE_TOOLS: &str = "tool_slimmer_hydrate_tools";

/// The toolset of the tools that a host registers on our behalf.
pub const TOOLSET: &str = "tool-slimmer";

const BRIDGE: [&str; 4] = [FIND_TOOLS, USE_TOOL, FULL_TOOLS, HYDRATE_TOOLS];

pub fn is_bridge_name(name: &str) -> bool {
    BRIDGE.contains(&name)
}

/// The bridge tool that a model means by `name`, which may be in other letter case, follow `functions.` or
/// end in a token of the model's own template, as `use_tool<|channel|>commentary` does.
pub fn meant_by(name: &str) -> Option<&'static str> {
    let bare = name.split(['<', '(', '"']).next()?.rsplit(['.', ':', '/']).next()?;
    let letters = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let bare = letters(bare);
    BRIDGE.into_iter().find(|own| letters(own).trim_end_matches('s') == bare.trim_end_matches('s'))
}
