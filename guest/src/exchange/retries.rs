//! When a later round is tried again. The client's SDK cannot do that, so its rules are followed here.

use super::documents::Head;

const MOST_RETRIES: u32 = 2;

/// The longest wait that a provider may ask for, in seconds.
const LONGEST_WAIT: f64 = 60.0;

/// The seconds to wait before the next try, after so many `retries`. There is no `head` if the connection failed.
pub fn delay(head: Option<&Head>, retries: u32) -> Option<f64> {
    let is_passing = head.is_none_or(|head| match head.header("x-should-retry") {
        "" => matches!(head.status, 408 | 409 | 429 | 500..),
        advice => advice == "true",
    });
    let asked = |name: &str, unit: f64| Some(head?.header(name).parse::<f64>().ok()? * unit);
    let asked = asked("retry-after-ms", 0.001)
        .or(asked("retry-after", 1.0))
        .filter(|wait| (0.0..=LONGEST_WAIT).contains(wait));
    (is_passing && retries < MOST_RETRIES).then(|| asked.unwrap_or(0.5 * f64::from(1 << retries)))
}
