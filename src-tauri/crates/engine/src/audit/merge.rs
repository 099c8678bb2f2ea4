//! A three-way merge of definitions as JSON: settings one by one, steps by name, and text by line.

use indexmap::{IndexMap, IndexSet};
use serde_json::{Map, Value};

/// Keys that tell the items of a list apart: steps and sheets, a split report's lists, dependencies, emails.
const IDENTITIES: [&str; 4] = ["name", "value", "process", "on"];

/// `None` where a side lacks the value.
type Side<'a> = Option<&'a Value>;
type Items<'a> = IndexMap<String, &'a Value>;

/// Both changes to `base`, and the places where they clash. There the result has `mine`.
pub fn merge(base: &Value, mine: &Value, theirs: &Value) -> (Value, Vec<String>) {
    let mut merger = Merger { clashes: Vec::new() };
    let merged = merger.value("", Some(base), Some(mine), Some(theirs));
    (merged.unwrap_or_default(), merger.clashes)
}

struct Merger {
    clashes: Vec<String>,
}

impl Merger {
    fn value(&mut self, place: &str, base: Side<'_>, mine: Side<'_>, theirs: Side<'_>) -> Option<Value> {
        if mine == base {
            return theirs.cloned();
        }
        if theirs == base || theirs == mine {
            return mine.cloned();
        }
        let merged = match (base, mine, theirs) {
            // The settings of two kinds of step do not mix.
            (_, Some(Value::Object(mine)), Some(Value::Object(theirs))) if mine.get("kind") == theirs.get("kind") => {
                Some(self.settings(place, base, mine, theirs))
            }
            (Some(Value::Array(base)), Some(Value::Array(mine)), Some(Value::Array(theirs))) => {
                self.list(place, [base, mine, theirs])
            }
            (Some(Value::String(base)), Some(Value::String(mine)), Some(Value::String(theirs))) => {
                diffy::merge(base, mine, theirs).ok().map(Value::String)
            }
            _ => None,
        };
        merged.or_else(|| {
            self.clashes.push(place.to_owned());
            mine.cloned()
        })
    }

    fn settings(
        &mut self,
        place: &str,
        base: Side<'_>,
        mine: &Map<String, Value>,
        theirs: &Map<String, Value>,
    ) -> Value {
        let keys: IndexSet<&String> = mine.keys().chain(theirs.keys()).collect();
        let merged = keys.into_iter().filter_map(|key| {
            let base = base.and_then(|base| base.get(key));
            Some((key.clone(), self.value(&within(place, key), base, mine.get(key), theirs.get(key))?))
        });
        Value::Object(merged.collect())
    }

    /// `None` when the items cannot be matched up.
    fn list(&mut self, place: &str, sides: [&Vec<Value>; 3]) -> Option<Value> {
        let [base, mine, theirs] = sides.map(|items| by_identity(items));
        let base = base?;
        let (mine, theirs) = (follow_renames(&base, mine?), follow_renames(&base, theirs?));
        let is_reordered = |side: &Items<'_>| !side.keys().filter_map(|key| base.get_index_of(key)).is_sorted();
        let shared = |side: &Items<'_>| -> Vec<String> {
            side.keys().filter(|key| mine.contains_key(*key) && theirs.contains_key(*key)).cloned().collect()
        };
        if is_reordered(&mine) && is_reordered(&theirs) && shared(&mine) != shared(&theirs) {
            self.clashes.push(within(place, "order"));
        }
        let order = if is_reordered(&mine) { interleave(&mine, &theirs) } else { interleave(&theirs, &mine) };
        let merged = order.into_iter().filter_map(|key| {
            let [base, mine, theirs] = [&base, &mine, &theirs].map(|side| side.get(key).copied());
            self.value(&format!("{place} {key}"), base, mine, theirs)
        });
        Some(merged.collect())
    }
}

fn within(place: &str, key: &str) -> String {
    if place.is_empty() { key.to_owned() } else { format!("{place} › {key}") }
}

/// Items that share an identity, such as two failure emails, are numbered.
fn by_identity(items: &[Value]) -> Option<Items<'_>> {
    let (mut found, mut counts) = (Items::new(), IndexMap::<&str, usize>::new());
    for item in items {
        let identity = item.as_str().or_else(|| IDENTITIES.iter().find_map(|key| item.get(key)?.as_str()))?;
        let count = counts.entry(identity).or_default();
        *count += 1;
        found.insert(if *count == 1 { identity.to_owned() } else { format!("{identity} ({count})") }, item);
    }
    (found.len() == items.len()).then_some(found)
}

/// A new step in the place of one that is gone is that step renamed. Keeping both would do its work twice.
fn follow_renames<'a>(base: &Items<'_>, side: Items<'a>) -> Items<'a> {
    let key_of = |(index, (key, item)): (usize, (&String, &&'a Value))| {
        let replaced = base.get_index(index).filter(|(old_key, old)| {
            item.get("name").is_some()
                && old.get("kind") == item.get("kind")
                && !base.contains_key(key)
                && !side.contains_key(*old_key)
        });
        (replaced.map_or(key, |(old_key, _)| old_key).clone(), *item)
    };
    side.iter().enumerate().map(key_of).collect()
}

/// The keys of `leading` in its order, with each that only `other` has before the key that follows it there.
fn interleave<'a>(leading: &'a Items<'_>, other: &'a Items<'_>) -> Vec<&'a String> {
    let (mut before, mut waiting) = (IndexMap::new(), Vec::new());
    for key in other.keys() {
        if leading.contains_key(key) {
            before.insert(key, std::mem::take(&mut waiting));
        } else {
            waiting.push(key);
        }
    }
    let placed = leading.keys().flat_map(|key| before.swap_remove(key).unwrap_or_default().into_iter().chain([key]));
    placed.chain(waiting).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn steps(steps: &[(&str, &str)]) -> Value {
        json!({ "step": steps.iter().map(|(name, sql)| json!({ "name": name, "kind": "sql", "sql": sql })).collect::<Value>() })
    }

    #[test]
    fn a_step_renamed_by_one_and_edited_by_the_other_stays_one_step() {
        let (base, renamed, edited) = (steps(&[("a", "1")]), steps(&[("b", "1")]), steps(&[("a", "2")]));
        assert_eq!(merge(&base, &renamed, &edited), (steps(&[("b", "2")]), vec![]));
        assert_eq!(merge(&base, &edited, &renamed), (steps(&[("b", "2")]), vec![]));
    }

    #[test]
    fn lines_merge_unless_both_changed_the_same_one() {
        let sql = |text: &str| steps(&[("a", text)]);
        assert_eq!(merge(&sql("1\n2\n3"), &sql("x\n2\n3"), &sql("1\n2\ny")), (sql("x\n2\ny"), vec![]));
        assert_eq!(merge(&sql("1\n2"), &sql("x\n2"), &sql("y\n2")), (sql("x\n2"), vec!["step a › sql".to_owned()]));
    }

    #[test]
    fn removing_what_the_other_edited_is_a_clash() {
        let (base, removed) = (steps(&[("a", "1"), ("b", "1")]), steps(&[("a", "1")]));
        let edited = steps(&[("a", "1"), ("b", "2")]);
        assert_eq!(merge(&base, &removed, &edited), (removed.clone(), vec!["step b".to_owned()]));
        assert_eq!(merge(&base, &edited, &removed), (edited, vec!["step b".to_owned()]));
    }

    #[test]
    fn a_new_order_is_kept_and_two_new_orders_clash() {
        let list = |letters: &str| json!({ "to": letters.chars().map(String::from).collect::<Value>() });
        assert_eq!(merge(&list("abc"), &list("cab"), &list("axbc")), (list("caxb"), vec![]));
        assert_eq!(merge(&list("abc"), &list("cab"), &list("bac")), (list("cab"), vec!["to › order".to_owned()]));
    }

    /// Each step belongs to one editor, who keeps it, edits it, or is the one to add it.
    #[test]
    fn changes_to_different_steps_all_survive() {
        let mut random = fastrand::Rng::with_seed(11);
        for _ in 0..500 {
            let (mut sides, mut expected) = ([Vec::new(), Vec::new(), Vec::new()], Vec::new());
            for name in ["a", "b", "c", "d", "e", "f"].into_iter().take(random.usize(..=6)) {
                let (editor, is_new, sql) = (random.usize(1..=2), random.bool(), ["old", "new"][random.usize(..2)]);
                for (side, steps) in sides.iter_mut().enumerate() {
                    steps.extend(if side == editor { Some((name, sql)) } else { (!is_new).then_some((name, "old")) });
                }
                expected.push((name, sql));
            }
            let [base, mine, theirs] = sides.map(|side| steps(&side));
            let (mut merged, clashes) = merge(&base, &mine, &theirs);
            if let Some(steps) = merged["step"].as_array_mut() {
                steps.sort_by_key(|step| step["name"].to_string());
            }
            assert_eq!((merged, clashes), (steps(&expected), vec![]));
        }
    }
}
