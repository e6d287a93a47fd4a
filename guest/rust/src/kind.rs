/// A kind of template, and the API versions of it that a plugin understands.
///
/// ```
/// # use capiwasm_sdk::Kind;
/// const AWS_CLUSTER: Kind =
///     Kind::new("infrastructure.cluster.x-k8s.io", "AWSClusterTemplate", &["v1beta2"]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind {
    pub(crate) group: &'static str,
    pub(crate) name: &'static str,
    pub(crate) versions: &'static [&'static str],
}

impl Kind {
    /// The kind `name` of the API group `group`.
    pub const fn new(
        group: &'static str,
        name: &'static str,
        versions: &'static [&'static str],
    ) -> Self {
        Self {
            group,
            name,
            versions,
        }
    }
}
