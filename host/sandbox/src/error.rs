use crate::{CONTRACT_VERSION, Exceeded};

/// Why some bytes are no usable plugin. Each message follows the plugin's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LoadError {
    /// They lack WebAssembly's magic number.
    #[error("is not WebAssembly")]
    NotWasm,
    /// They are a module that has not been wrapped as a component.
    #[error("is a core WebAssembly module, not a component; `capiwasm build` makes a component")]
    CoreModule,
    /// They do not validate.
    #[error("is not a valid component: {0}")]
    Invalid(String),
    /// They are a component of another world.
    #[error("is a component of another world: it does not export capiwasm:plugin/description")]
    OtherWorld,
    /// They were built for a later contract.
    #[error(
        "needs {0}, and this capiwasm has version {CONTRACT_VERSION} of the contract; upgrade capiwasm"
    )]
    NewerContract(String),
    /// An import or an export is not as the contract has it.
    #[error("does not fit the plugin contract: {0}")]
    Mismatch(String),
    /// They pass a limit.
    #[error(transparent)]
    Limit(#[from] Exceeded),
    /// This machine cannot compile or run them.
    #[error("cannot be prepared on this machine: {0}")]
    Host(String),
}

/// Why a call gave no result. Each message but the first follows the plugin's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CallError {
    /// The plugin returned this error.
    #[error("{0}")]
    Returned(String),
    /// It trapped, panicked or exited; the text says which.
    #[error("{0}")]
    Trap(String),
    /// It passed a limit.
    #[error(transparent)]
    Limit(#[from] Exceeded),
    /// The caller's own timeout passed first.
    #[error("did not finish within the caller's timeout")]
    CallerTimeout,
}
