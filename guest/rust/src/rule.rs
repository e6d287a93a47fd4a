/// A named check. The operator may change its level or silence it, so after reporting one, carry
/// on as if it were silenced. A check that guards the patch itself returns an
/// [`Error`](crate::Error) instead.
///
/// List each rule in [`Plugin::RULES`](crate::Plugin::RULES): reporting any other fails the hook.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Rule {
    id: &'static str,
    level: &'static str,
    summary: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    effect: Option<&'static str>,
}

impl Rule {
    /// A rule whose findings fail the hook. `summary` tells users what must hold.
    pub const fn error(id: &'static str, summary: &'static str) -> Self {
        Self {
            id,
            level: "error",
            summary,
            effect: None,
        }
    }

    /// A rule whose findings are logged, counted and shown by offline commands.
    pub const fn warning(id: &'static str, summary: &'static str) -> Self {
        Self {
            id,
            level: "warning",
            summary,
            effect: None,
        }
    }

    /// A warning for [`compare`](crate::Plugin::compare), whose findings say that the update replaces
    /// the machines of the template's control plane or pool. A finding about a template that has no
    /// machines, or about no template, stands for all the Cluster's machines.
    pub const fn replaces(id: &'static str, summary: &'static str) -> Self {
        Self {
            effect: Some("replaced"),
            ..Self::warning(id, summary)
        }
    }

    /// Like [`replaces`](Self::replaces), but its findings say that the effect is not known.
    pub const fn unknown(id: &'static str, summary: &'static str) -> Self {
        Self {
            effect: Some("unknown"),
            ..Self::warning(id, summary)
        }
    }

    /// The name by which messages and `capiwasm.yaml` know the rule.
    pub const fn id(&self) -> &'static str {
        self.id
    }
}
