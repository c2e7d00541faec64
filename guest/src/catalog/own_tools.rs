//! The names of Tool Slimmer's own tools. Those through which a model reaches hidden ones are the bridge.

pub const FIND_TOOLS: &str = "find_tools";
pub const USE_TOOL: &str = "use_tool";
pub const FULL_TOOLS: &str = "tool_slimmer_request_full_tools";
pub const HYDRATE_TOOLS: &str = "tool_slimmer_hydrate_tools";

/// The toolset of the tools that a host registers on our behalf.
pub const TOOLSET: &str = "tool-slimmer";

pub fn is_bridge_name(name: &str) -> bool {
    [FIND_TOOLS, USE_TOOL, FULL_TOOLS, HYDRATE_TOOLS].contains(&name)
}
