//! `admission.jsonl` is what a real API server said under each policy. `tests/interop/policies` records it.

use capiwasm_manifest::{Input, Loader};
use capiwasm_policy::{AdmissionPolicy, Object, Write};
use capiwasm_protocol::Level;
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
struct Row {
    file: Vec<Value>,
    #[serde(default)]
    invalid: bool,
    #[serde(default)]
    writes: Vec<Recorded>,
}

#[derive(Deserialize)]
struct Recorded {
    old: Option<Value>,
    new: Option<Value>,
    #[serde(flatten)]
    answer: Answer,
}

#[derive(Debug, Deserialize, PartialEq)]
struct Answer {
    /// The API server gives only the first.
    denied: Option<String>,
    #[serde(default)]
    warnings: Vec<String>,
}

fn answer(policy: &AdmissionPolicy, recorded: &Recorded, sample: &Value) -> Answer {
    let [old, new] = [&recorded.old, &recorded.new].map(|object| {
        let mut object = object.clone()?;
        if object["spec"].is_null() {
            object["spec"] = sample.clone();
        }
        Some(object)
    });
    let old = old.as_ref().map(Object::new);
    let new = new.as_ref().map(Object::new);
    let breaches = policy.check(&Write::between(old.as_ref(), new.as_ref()).unwrap());
    let messages = |level| {
        let of_level = breaches.iter().filter(move |breach| breach.level == level);
        of_level.map(|breach| breach.message.clone())
    };
    Answer {
        denied: messages(Level::Error).next(),
        warnings: messages(Level::Warning).collect(),
    }
}

#[test]
fn each_policy_gives_the_verdict_and_the_message_of_the_api_server() {
    let mut lines = include_str!("admission.jsonl").lines();
    let header: Value = serde_json::from_str(lines.next().unwrap()).unwrap();
    let mut wrong = Vec::new();
    let mut writes = 0;
    for line in lines {
        let row: Row = serde_json::from_str(line).unwrap();
        let input = Input::Text {
            name: "policy.yaml".into(),
            text: row
                .file
                .iter()
                .map(|document| format!("---\n{document}\n"))
                .collect(),
        };
        let mut spec = row.file[0]["spec"].clone();
        spec.as_object_mut().unwrap().remove("matchConstraints");
        let about = format!("{} {spec}", row.file[0]["metadata"]["name"]);
        let policy =
            match AdmissionPolicy::read_all(&Loader::default().load(&[input]).unwrap().documents) {
                Err(_) if row.invalid => continue,
                Err(error) => {
                    wrong.push(format!("{about}\n  is valid, and we say {error}"));
                    continue;
                }
                Ok(mut policies) => policies.remove(0),
            };
        if row.invalid {
            wrong.push(format!("{about}\n  is invalid"));
        }
        for recorded in &row.writes {
            writes += 1;
            let ours = answer(&policy, recorded, &header["sample"]);
            if ours != recorded.answer {
                wrong.push(format!(
                    "{about}\n  theirs {:?}\n  ours   {ours:?}",
                    recorded.answer
                ));
            }
        }
    }
    assert!(
        wrong.is_empty(),
        "{} differ:\n{}",
        wrong.len(),
        wrong.join("\n")
    );
    assert!(writes > 200);
}
