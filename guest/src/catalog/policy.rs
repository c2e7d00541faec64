//! Which tools the settings forbid, and which they pin.

use super::{Tool, ToolId, find};
use crate::catalog::own_tools;
use crate::settings::Settings;

/// The setting that forbids `tool`. Every path starts from this one answer.
pub fn exclusion(tool: &Tool, settings: &Settings) -> Option<&'static str> {
    let in_source = |names: &[String]| names.iter().any(|name| same_source(name, tool));
    if !settings.enabled {
        None
    } else if settings.disabled_tools.contains(&tool.name) {
        Some("disabled_tools")
    } else if in_source(&settings.disabled_toolsets) {
        Some("disabled_toolsets")
    } else if tool.mcp && in_source(&settings.disabled_servers) {
        Some("disabled_servers")
    } else if tool.mcp && !settings.include_mcp_tools {
        Some("include_mcp_tools")
    } else if !tool.mcp && !settings.include_native_tools && !tool.is_bridge() {
        // The bridge stays, or no MCP tool could be hidden.
        Some("include_native_tools")
    } else {
        None
    }
}

/// Whether `name` is the tool's toolset or server. Tool names spell `my-server` as `my_server`, and
/// may be all that the toolset is known from.
fn same_source(name: &str, tool: &Tool) -> bool {
    let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
    let same = |other: &str| {
        name == other || (tool.mcp && name.is_ascii() && name.chars().map(plain).eq(other.chars().map(plain)))
    };
    same(&tool.toolset) || same(tool.source())
}

/// The permitted tools that every selection holds, each with the cause.
pub fn pins(tools: &[Tool], settings: &Settings) -> Vec<(ToolId, &'static str)> {
    let named =
        settings.always_include.iter().filter_map(|name| Some((find(tools, name)?, "always_include")));
    let recovery = find(tools, own_tools::FULL_TOOLS).map(|id| (id, "recovery_tool"));
    let opaque = (0..tools.len()).filter(|&id| tools[id].opaque).map(|id| (id, "provider_tool"));
    let mut seen = vec![false; tools.len()];
    let mut is_new = |id: ToolId| !std::mem::replace(&mut seen[id], true);
    named.chain(recovery).chain(opaque).filter(|&(id, _)| tools[id].is_permitted() && is_new(id)).collect()
}
