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
}

impl Rule {
    /// A rule whose findings fail the hook. `summary` tells users what must hold.
    pub const fn error(id: &'static str, summary: &'static str) -> Self {
        Self {
            id,
            level: "error",
            summary,
        }
    }

    /// A rule whose findings are logged, counted and shown by offline commands.
    pub const fn warning(id: &'static str, summary: &'static str) -> Self {
        Self {
            id,
            level: "warning",
            summary,
        }
    }

    /// The name by which messages and `capiwasm.yaml` know the rule.
    pub const fn id(&self) -> &'static str {
        self.id
    }
}
