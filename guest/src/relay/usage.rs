//! Adds up what a provider reports for several rounds, in any format.

use super::node::Node;

pub fn sum(earlier: &Node, latest: &Node) -> Node {
    match (earlier, latest) {
        (Node::Raw(a), Node::Raw(b)) => match (a.parse::<u64>(), b.parse::<u64>()) {
            (Ok(a), Ok(b)) => Node::Raw(a.saturating_add(b).to_string()),
            // Gateways report the price beside the tokens.
            _ => match (serde_json::from_str::<f64>(a), serde_json::from_str::<f64>(b)) {
                (Ok(a), Ok(b)) => Node::Raw(crate::json::write(&(a + b))),
                _ => latest.clone(),
            },
        },
        (Node::Object(members), Node::Object(_)) => members
            .iter()
            .fold(latest.clone(), |total, (key, value)| total.with(key, sum(value, &latest[&**key]))),
        (Node::List(items), Node::List(added)) => {
            let mut total = items.clone();
            for item in added {
                // Gemini has an item for each kind of input.
                let kind = Some(&item["modality"]).filter(|kind| !kind.is_null());
                match total.iter_mut().find(|known| Some(&known["modality"]) == kind) {
                    Some(known) => *known = sum(known, item),
                    None => total.push(item.clone()),
                }
            }
            total.into()
        }
        (_, Node::Null) => earlier.clone(),
        _ => latest.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_added_at_any_depth() {
        let a = r#"{"in":1,"cost":0.5,"tier":"a","more":{"x":1},"by":[{"modality":"TEXT","n":1}]}"#;
        let b = r#"{"in":2,"cost":0.25,"tier":"b","more":null,"by":[{"modality":"TEXT","n":2}]}"#;
        let total = r#"{"in":3,"cost":0.75,"tier":"b","more":{"x":1},"by":[{"modality":"TEXT","n":3}]}"#;
        assert_eq!(sum(&Node::parse(a), &Node::parse(b)).json(), total);
    }
}
