//! The machines that compiled code is for.

use wasmtime::Engine;

use crate::Limits;
use crate::engine::{self, Layout};

/// Which machines can run the code. The choice changes only its speed: fuel is counted on
/// WebAssembly's instructions, and the engine fixes each result that WebAssembly leaves to the CPU.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Target {
    /// Those that have every feature of this CPU, with memories laid out like this.
    Native(Layout),
    /// Any server with this architecture and operating system, since an image runs on other
    /// machines than the one that built it.
    Portable,
}

impl Target {
    /// The compiler process is told its target as a position in this list.
    const ALL: [Self; 3] = [
        Self::Native(Layout::Narrow),
        Self::Native(Layout::Wide),
        Self::Portable,
    ];

    pub fn of_this_process() -> Self {
        Self::Native(Layout::of_this_process())
    }

    pub fn to_argument(self) -> u64 {
        let position = Self::ALL.iter().position(|target| *target == self);
        position.expect("every target is listed") as u64
    }

    pub fn from_argument(argument: u64) -> Option<Self> {
        Self::ALL.get(usize::try_from(argument).ok()?).copied()
    }

    /// An engine that compiles for this target, and runs nothing.
    pub fn engine(self) -> wasmtime::Result<Engine> {
        let stack = Limits::default().stack;
        match self {
            Self::Native(layout) => Engine::new(&engine::config(layout, stack)),
            Self::Portable => {
                let mut config = engine::config(Layout::Wide, stack);
                // Once a target is named, wasmtime no longer looks at this CPU's features.
                config.target(&target_lexicon::HOST.to_string())?;
                if cfg!(target_arch = "x86_64") {
                    use_x86_64_v2(&mut config);
                }
                Engine::new(&config)
            }
        }
    }
}

/// Below this level, rounding a float and much of SIMD are calls to the host.
#[allow(unsafe_code)]
fn use_x86_64_v2(config: &mut wasmtime::Config) {
    // SAFETY: the code records the features that it uses, and wasmtime refuses to load it on a CPU
    // that lacks one.
    unsafe { config.cranelift_flag_enable("x86-64-v2") };
}
