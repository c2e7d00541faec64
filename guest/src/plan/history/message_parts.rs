//! Tells what a user asks for from what else is in their message: pasted code and logs, a framework's notes.

use std::borrow::Cow;

/// Hermes appends recalled memories to a message under this tag.
const RECALLED: &str = "<memory-context>";

/// How Hermes's notes to the model begin. Each ends where its bracket closes.
const NOTES: [&str; 4] = ["[IMPORTANT:", "[System", "[SYSTEM", "[Note:"];

/// The headings of the paragraphs in which Hermes introduces the data of a cron job.
const HEADINGS: [&str; 3] = ["## Script Output", "## Script Error", "## Output from job"];

/// A message that invokes a skill begins with the first, and what the user added follows the second.
const SKILL: &str = "[IMPORTANT: The user has invoked the ";
const AFTER_SKILL: &str = "The user has provided the following instruction alongside the skill invocation:";

/// How a line of a stack trace, a log, a diff or a program begins.
const PASTED_OPENINGS: [&str; 22] = [
    "Traceback (",
    "File \"",
    "Caused by:",
    "During handling",
    "goroutine ",
    "panic:",
    "thread '",
    "npm ERR",
    "ERROR",
    "WARN",
    "INFO",
    "DEBUG",
    "FATAL",
    "FAILED",
    "diff --git",
    "@@ ",
    "$ ",
    ">>> ",
    "def ",
    "import ",
    "#include",
    "// ",
];

/// The tag in which many agents wrap their own notes.
const REMINDER: &str = "system-reminder";

pub fn reminder_tags(more: &[String]) -> impl Iterator<Item = &str> {
    [REMINDER].into_iter().chain(more.iter().map(String::as_str))
}

/// `text` without what stands between the reminder's tags or any of `more`.
pub fn without_reminders<'a>(text: &'a str, more: &[String]) -> Cow<'a, str> {
    let mut text = Cow::from(text);
    for tag in reminder_tags(more) {
        let (open, close) = (format!("<{tag}"), format!("</{tag}>"));
        let (mut kept, mut rest) = (String::new(), &*text);
        while let Some((start, _)) =
            rest.match_indices(&open).find(|(at, _)| rest[at + open.len()..].starts_with(['>', ' ']))
        {
            let Some((_, after)) = rest[start..].split_once(&close) else { break };
            kept.push_str(&rest[..start]);
            rest = after;
        }
        if rest.len() < text.len() {
            text = (kept + rest).into();
        }
    }
    text
}

/// A message, taken apart.
pub struct MessageParts<'a> {
    /// The user's own words.
    pub request: String,
    /// The text of a skill that it invokes.
    pub skill: &'a str,
}

/// `text` without the memories that Hermes appended.
pub fn typed(text: &str) -> &str {
    text.split(RECALLED).next().unwrap_or_default()
}

pub fn split(text: &str) -> MessageParts<'_> {
    let text = typed(text);
    let (skill, text) = match text.contains(SKILL) {
        true => text.rsplit_once(AFTER_SKILL).unwrap_or((text, "")),
        false => ("", text),
    };
    MessageParts { request: prose(&without_notes(text)), skill }
}

fn without_notes(text: &str) -> String {
    let (mut kept, mut rest) = (String::new(), text);
    while let Some(line) = rest.split_inclusive('\n').next() {
        let mut depth = 0;
        let closes = |c: char| {
            depth += i32::from(c == '[') - i32::from(c == ']');
            depth == 0
        };
        let skipped = if NOTES.iter().any(|note| line.starts_with(note)) {
            rest.find(closes).map_or(line.len(), |at| at + 1)
        } else if HEADINGS.iter().any(|heading| line.starts_with(heading)) {
            rest.find("\n\n").unwrap_or(rest.len())
        } else {
            kept.push_str(line);
            line.len()
        };
        rest = &rest[skipped..];
    }
    kept
}

/// The lines of `text` that are neither in a code fence nor look pasted.
fn prose(text: &str) -> String {
    let (mut kept, mut in_paste) = (Vec::new(), false);
    for line in text.split("```").step_by(2).flat_map(str::lines) {
        // The body of a function or a frame of a trace may be any text, but is indented under its opening.
        in_paste =
            looks_pasted(line.trim()) || (in_paste && (line.starts_with("  ") || line.starts_with('\t')));
        if !in_paste {
            kept.push(line);
        }
    }
    kept.join("\n")
}

fn looks_pasted(line: &str) -> bool {
    let first = line.split_whitespace().next().unwrap_or_default();
    let is_exception = ["Error:", "Exception:", "Warning:"].iter().any(|end| first.ends_with(end));
    let stamp = first.trim_start_matches('[');
    let is_stamped = stamp.len() >= 8
        && stamp.starts_with(|c: char| c.is_ascii_digit())
        && line.split_whitespace().take(2).any(|word| word.matches(':').count() >= 2);
    let is_frame = first == "at"
        && line.ends_with(|c: char| c == ')' || c.is_ascii_digit())
        && line.contains(':')
        && line.contains(['(', '/']);
    let is_call = first.contains('(') && line.ends_with(')');
    let is_statement =
        line.ends_with(['{', '}']) || line.ends_with(");") || line.split(' ').nth(1) == Some("=");
    let symbols = line.bytes().filter(|byte| b"{}[]=;|\\".contains(byte)).count();
    // Prose may begin or end like code, so it takes a second sign for a line of many plain words.
    let words = line.split(' ').filter(|word| word.chars().all(char::is_alphabetic)).count();
    let is_wordy = words >= 4 && words * 3 >= line.split(' ').count() * 2;
    let opens = |opening: &&str| line.starts_with(opening) && !(is_wordy && *opening == "import ");
    is_exception
        || is_stamped
        || is_frame
        || PASTED_OPENINGS.iter().any(opens)
        || (!is_wordy && (is_call || is_statement || symbols * 8 > line.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn request(text: &str) -> String {
        split(text).request.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn traces_logs_and_code_are_left_out() {
        let python = "Traceback (most recent call last):\n  File \"a.py\", line 3, in list_events\n    pass it on\nKeyError: 'x'";
        let node = "TypeError: no calendar\n    at create_event (/srv/a.js:10:3)\n    at /srv/b.js:1:2";
        let log = "2026-01-05 10:00:01 send_email failed\n[10:00:02] get_issue is slow\nERROR list_events";
        let code =
            "def create_event(a):\n    return list_events\nx = get_issue\nsend_email(x)\n```\nany words\n```";
        for paste in [python, node, log, code] {
            assert_eq!(request(&format!("why?\n{paste}\nfix it")), "why? fix it", "{paste}");
        }
    }

    #[test]
    fn prose_that_resembles_code_is_kept() {
        for text in
            ["import the new contacts into my address book", "at 7 remind me (twice)", "2026-01-05 is free"]
        {
            assert_eq!(request(text), text);
        }
    }

    #[test]
    fn a_cron_job_is_its_own_text() {
        let note = "[IMPORTANT: You are running as a scheduled cron job. Say \"[SILENT]\" or [SILENT].]\n\n";
        let data = "## Script Output\nThe following data was collected.\n\n```\nsend_email\n```\n\n";
        assert_eq!(request(&format!("{note}{data}check the tides")), "check the tides");
    }

    #[test]
    fn an_invoked_skill_is_apart_from_the_request() {
        let text = format!("{SKILL}\"x\" skill.]\n\nCall get_issue.\n\n{AFTER_SKILL} number 4");
        assert!(split(&text).skill.contains("get_issue"));
        assert_eq!(request(&text), "number 4");
    }
}
