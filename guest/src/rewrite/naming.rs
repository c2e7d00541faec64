//! Between the names that a provider sees and those that the catalog has.

use std::borrow::Cow;

use crate::catalog::{Catalog, qualified};
use crate::formats::{Call, Patch};

/// The catalog's name for the tool that the provider knows as `name`.
pub fn plain<'a>(catalog: &'a Catalog, name: &'a str) -> Cow<'a, str> {
    let conventions = &catalog.list.conventions;
    if let Some(plain) = conventions.names.get(name) {
        return plain.into();
    }
    let rest = name.strip_prefix(&conventions.prefix).filter(|rest| rest.len() < name.len());
    let Some(rest) = rest.filter(|_| catalog.find(name).is_none()) else { return name.into() };
    let older = format!("mcp_{rest}");
    match catalog.find(&older) {
        Some(_) => older.into(),
        // A tool whose server has gone is in no catalog, but still has the server in its name.
        None if rest.contains("__") => name.into(),
        None => rest.into(),
    }
}

pub fn of_call(catalog: &Catalog, call: &Call) -> String {
    plain(catalog, &qualified(&call.namespace, &call.name)).into_owned()
}

/// Whether the framework runs the tool `name` only through its wrapper.
pub fn is_wrapped(catalog: &Catalog, name: &str) -> bool {
    let conventions = &catalog.list.conventions;
    let is_hidden = |from| catalog.find(name).is_some_and(|id| catalog.tools[id].place.entry >= from);
    conventions.hidden_from.is_some_and(is_hidden)
        || conventions.is_remote(name)
        || conventions
            .wrapper
            .as_ref()
            .is_some_and(|wrapper| wrapper.behind.iter().any(|behind| behind == name))
}

/// Makes `call` one to the tool `name`, spelt as the provider knows it if `for_provider`.
pub fn rename(catalog: &Catalog, call: &Call, name: &str, for_provider: bool, patch: &mut Patch) {
    let tool = catalog.find(name).map(|id| &catalog.tools[id]);
    let (namespace, name) = tool.map_or(("", name), |tool| (&tool.namespace, &name[tool.own_name..]));
    let name = if for_provider { catalog.list.conventions.wire_name(name) } else { name.to_owned() };
    if name != call.name {
        patch.add(call.holder.key("name"), &name);
    }
    match namespace {
        _ if namespace == call.namespace => {}
        "" => patch.remove(call.holder.key("namespace")),
        _ => patch.add(call.holder.key("namespace"), namespace),
    }
}

/// As `plain`, for a name that may be that of a function within its namespace.
pub fn known_as(catalog: &Catalog, name: &str) -> String {
    catalog
        .in_namespace(name)
        .map_or_else(|| plain(catalog, name).into(), |id| catalog.tools[id].name.clone())
}
