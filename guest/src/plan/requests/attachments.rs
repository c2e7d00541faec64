//! Writes out what a conversation's messages carry: its reveals and our answers.

use serde::Serialize;

use crate::catalog::{Catalog, Tool, ToolId};
use crate::plan::history::transcript::{HELD, Transcript};
use crate::plan::listing::native;
use crate::plan::memory::state::{Answer, State};
use crate::plan::texts::directory::Listing;
use crate::plan::texts::{bridge, render, v1};

/// Text for the host to append to an item of the transcript, and tools to add natively after it.
#[derive(Default, Serialize)]
pub struct Attachment {
    pub item: usize,
    pub text: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<String>,
    #[serde(skip)]
    pub is_block: bool,
}

impl Attachment {
    pub fn added<'a>(&self, catalog: &'a Catalog) -> impl Iterator<Item = &'a Tool> {
        self.tools.iter().filter_map(|name| catalog.find(name)).map(|id| &catalog.tools[id])
    }
}

/// The text of every reveal, from the schemas as they are now, in the transcript's order.
pub fn reveals(catalog: &Catalog, transcript: &Transcript, state: &State) -> Vec<Attachment> {
    let mut attachments = Vec::new();
    for reveal in &state.reveals {
        let tools = reveal.tools.iter().filter_map(|name| catalog.find_permitted(name));
        let ids: Vec<ToolId> = tools.collect();
        let also = |listing: &Listing| {
            format!("Also available, through {}:\n{}", bridge::finder(catalog), listing.text)
        };
        let lines: Vec<String> = reveal.listings.iter().map(also).collect();
        let block = if reveal.cards { render::block } else { v1::block };
        let item = transcript.anchors.iter().position(|anchor| *anchor == reveal.at);
        if let Some(item) = item.filter(|_| !(ids.is_empty() && lines.is_empty())) {
            attachments.push(if native::is_engaged(catalog, state) {
                let mut tools = catalog.names_of(ids);
                // A tool that has since joined the list must not be declared twice.
                tools.retain(|name| !state.is_in_head(name));
                Attachment { item, text: render::notice(&lines), tools, is_block: false }
            } else {
                Attachment {
                    item,
                    text: format!("\n\n{}", block(catalog, &ids, &lines)),
                    ..Attachment::default()
                }
            });
        }
    }
    attachments.sort_by_key(|attachment| attachment.item);
    attachments
}

/// Our answers to the calls that were set aside, in the transcript's order.
pub fn answers(transcript: &Transcript, state: &State) -> Vec<Attachment> {
    let attachment = |answer: &Answer| {
        let item = transcript.anchors.iter().position(|anchor| *anchor == answer.at)?;
        Some(Attachment { item, text: answer.text.clone(), tools: Vec::new(), is_block: answer.is_block })
    };
    let mut attachments: Vec<_> = state.answers.iter().filter_map(attachment).collect();
    attachments.sort_by_key(|attachment| attachment.item);
    attachments
}

/// The bytes of the list, of the map of servers and of every schema shown in the conversation.
pub fn carried_bytes(catalog: &Catalog, transcript: &Transcript, state: &State) -> usize {
    let listed = state.head.as_ref().map_or(catalog.bytes, |head| head.bytes(catalog));
    let map = state.servers.as_ref().map_or(0, |(_, map)| map.text.len());
    listed + map + shown_bytes(catalog, transcript, state, &reveals(catalog, transcript, state))
}

/// The bytes of the schemas that the conversation shows beyond the list, be they in this request or not.
pub fn shown_bytes(
    catalog: &Catalog,
    transcript: &Transcript,
    state: &State,
    attached: &[Attachment],
) -> usize {
    let held = state.reveals.iter().filter(|reveal| reveal.at == HELD).flat_map(|reveal| &reveal.tools);
    let held: usize =
        held.filter_map(|name| catalog.find(name)).map(|id| catalog.tools[id].card().len()).sum();
    let added: usize = attached.iter().flat_map(|each| each.added(catalog)).map(|tool| tool.bytes).sum();
    held + added
        + attached.iter().map(|attachment| attachment.text.len()).sum::<usize>()
        + state.answers.iter().map(|answer| answer.text.len()).sum::<usize>()
        + transcript.answered_bytes()
}
