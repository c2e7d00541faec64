//! The betas of a request, as the arguments of Anthropic's SDK have them.

use std::collections::BTreeMap;

use super::texts::{Texts, WHOLE};
use crate::formats::{Patch, Placed, Request};

const HEADER: &str = "anthropic-beta";

/// The header that holds them, as the request spells it.
fn header(headers: Placed<'_>) -> Option<&str> {
    let names: BTreeMap<&str, serde::de::IgnoredAny> = serde_json::from_str(headers.json).ok()?;
    names.into_keys().find(|name| name.eq_ignore_ascii_case(HEADER))
}

/// Those that the request itself asks for, which replace the client's defaults.
pub fn read<'a>(request: &Request<'a>, texts: &mut Texts<'a>) -> Option<Vec<String>> {
    let (betas, headers) = (request.get("betas"), request.get("extra_headers"));
    if betas.is_list() {
        return Some(betas.items().map(|beta| beta.string().into()).collect());
    }
    let joined = texts.read(headers.get(header(headers)?), WHOLE);
    Some(joined.split(',').map(str::trim).filter(|beta| !beta.is_empty()).map(Into::into).collect())
}

pub fn write(request: &Request, betas: &[String], patch: &mut Patch) {
    let (listed, headers) = (request.get("betas"), request.get("extra_headers"));
    if listed.is_list() {
        patch.add(listed.at, betas);
    } else if headers.is_present() {
        header(headers).inspect(|name| patch.remove(headers.at.key(name)));
        patch.add(headers.at.key(HEADER), &betas.join(","));
    } else {
        patch.add(headers.at, &BTreeMap::from([(HEADER, betas.join(","))]));
    }
}
