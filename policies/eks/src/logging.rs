//! The control plane's logs.

use capiwasm_sdk::prelude::*;

use crate::variable::Config;

/// A log of the control plane.
#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Log {
    ApiServer,
    Audit,
    Authenticator,
    ControllerManager,
    Scheduler,
}

pub fn apply(config: &Config, template: &mut Template) -> Result {
    let Some(logs) = &config.logging else {
        return Ok(());
    };
    template.merge(
        "logging",
        json!({
            "apiServer": logs.contains(&Log::ApiServer),
            "audit": logs.contains(&Log::Audit),
            "authenticator": logs.contains(&Log::Authenticator),
            "controllerManager": logs.contains(&Log::ControllerManager),
            "scheduler": logs.contains(&Log::Scheduler),
        }),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    #[test]
    fn only_the_listed_logs_are_on() -> Result {
        let all = [
            "apiServer",
            "audit",
            "authenticator",
            "controllerManager",
            "scheduler",
        ];
        for listed in all.chunks(1).chain([&[][..]]) {
            let outcome = run(
                json!({"logging": {"audit": true}}),
                json!({"logging": listed}),
            )?;
            let expected = Value::from_iter(all.map(|log| (log, listed.contains(&log))));
            assert_eq!(outcome.spec("control-plane")["logging"], expected);
        }
        Ok(())
    }
}
