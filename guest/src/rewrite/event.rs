//! Tells the planner what a request and its host's facts say, besides the transcript.

use super::endpoints::Endpoints;
use super::naming::known_as;
use super::situation::Facts;
use crate::catalog::Catalog;
use crate::catalog::list::Kind;
use crate::formats::routes;
use crate::formats::{Format, History, Request};
use crate::plan;
use crate::plan::history::transcript::Role;
use crate::plan::listing::endpoint::Endpoint;
use crate::plan::texts::bridge::Schemas;

/// The event of a request to the endpoint with this digest.
pub fn new(
    catalog: &Catalog,
    request: &Request,
    history: &History,
    facts: Facts,
    endpoint: u32,
) -> plan::requests::request::Request {
    let (choice, named) = (request.choice(), request.model());
    let model = routes::model_in(&facts.base_url).filter(|_| named.is_empty()).map_or(named, str::to_owned);
    let last = history.entries.iter().rfind(|entry| entry.role != Role::Assistant);
    let mut keep = facts.keep;
    keep.extend(
        history.additions.iter().flat_map(|additions| &additions.names).map(|name| known_as(catalog, name)),
    );
    keep.extend(catalog.tools.iter().filter(|tool| tool.deferred).map(|tool| tool.name.clone()));
    if choice.requires_call {
        keep.extend(catalog.answer_tools().map(|tool| tool.name.clone()));
    }
    let is_openai = matches!(request.format, Format::Chat | Format::Responses);
    let schemas = if request.format.is_geminis() || facts.base_url.contains("generativelanguage.") {
        Some(Schemas::Text)
    } else {
        (is_openai && catalog.tools.iter().any(|tool| tool.strict)).then_some(Schemas::Strict)
    };
    let known = Endpoints::parse(&facts.endpoints);
    let (refused, capped) = (known.refuses(endpoint), known.is_capped(endpoint));
    let named: Vec<_> = choice.named.iter().map(|(name, _)| known_as(catalog, name)).collect();
    let (allowed, forced) = if choice.allowed.is_some() { (named, Vec::new()) } else { (Vec::new(), named) };
    plan::requests::request::Request {
        allowed,
        ordered: Vec::new(),
        library: None,
        system_tokens: catalog
            .list
            .conventions
            .sets_aside
            .then(|| request.system(history).iter().map(|text| text.json.len() / 4).sum()),
        transcript: Vec::new(),
        format: request.format.name(),
        message: facts.message,
        forced,
        keep,
        needs: facts.needs,
        skills: facts.skills,
        no_recovery: facts.can_recover == Some(false) || facts.stands_aside.is_some(),
        stands_aside: facts.stands_aside,
        is_marked: last.is_some_and(|last| !facts.answered.is_empty() && request.is_marked(last)),
        answered: facts.answered,
        is_frozen: request.is_in_thread(),
        unnamed_tools: catalog.list.entries.iter().filter(|entry| entry.kind == Kind::Nameless).count(),
        baseline_bytes: facts.baseline_bytes,
        deferred_from: catalog.list.conventions.hidden_from.or(facts.deferred_from),
        own_search: facts.own_search,
        context_tokens: facts.context_tokens,
        no_skills: facts.no_skills,
        unattended: facts.unattended,
        servers: facts.servers,
        continues: request.continues(),
        schemas,
        endpoint: Some(Endpoint {
            url: facts.base_url,
            model: model.clone(),
            betas: facts.betas,
            refused,
            capped,
        }),
        model,
        cache_ttl: None,
        route: facts.route,
        vectors: facts.vectors,
        explain: None,
    }
}
