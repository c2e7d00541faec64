//! Notices when a request no longer extends the earlier ones, which voids their signed thinking.

use rustc_hash::FxHashSet;

use super::attachments::Attachment;
use crate::catalog::Catalog;
use crate::json;
use crate::plan::history::transcript::{Role, Transcript};
use crate::plan::memory::state::State;

/// The items whose signed thinking was made under another prefix than this request's, given a digest of
/// its `tools`. Records this request's own digest for the next time.
pub fn stale_thinking(
    catalog: &Catalog,
    state: &mut State,
    tools: u64,
    transcript: &Transcript,
    mut attachments: Vec<&Attachment>,
) -> Vec<usize> {
    attachments.sort_by_key(|attachment| attachment.item);
    let mut attachments = attachments.iter().peekable();
    let earlier: FxHashSet<u32> = state.sent.iter().copied().collect();
    let (mut digest, mut sent, mut stale) = (tools, Vec::new(), Vec::new());
    for (at, item) in transcript.items.iter().enumerate() {
        if item.role == Role::Assistant {
            if earlier.contains(&(digest as u32)) {
                sent.push(digest as u32);
            } else if item.thinking && state.altered {
                stale.push(at);
            }
        }
        digest = json::chain(digest, transcript.anchors[at].as_bytes());
        while let Some(attachment) = attachments.next_if(|attachment| attachment.item == at) {
            digest = json::chain(digest, attachment.text.as_bytes());
            for tool in attachment.added(catalog) {
                digest = json::chain(digest, &tool.digest.to_le_bytes());
            }
        }
    }
    sent.push(digest as u32);
    state.sent = sent;
    stale
}
