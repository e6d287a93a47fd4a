//! What a module may import while it initialises: WASI preview 1 as the sandbox would answer it,
//! and the log. Nothing here leaves state outside the module's memory, which a snapshot would lose.

use rand::TryRng;
use wasmtime::{Caller, Extern, ExternType, Linker, Module, Result, Val, bail, format_err};
use wasmtime_wasi::I32Exit;

use crate::Limits;
use crate::limiter::Limiter;
use crate::log::{Log, level_named};
use crate::meter::Meter;
use crate::wasi::{Clock, READING_NANOSECONDS, START_NANOSECONDS, SplitMix64};

const WASI: &str = "wasi_snapshot_preview1";

const SUCCESS: i32 = 0;
const BAD_DESCRIPTOR: i32 = 8;
const WALL_CLOCK: u32 = 0;
const STDOUT: u32 = 1;
const STDERR: u32 = 2;

/// `os.Args[0]`, without which klog panics, and so every package of Kubernetes.
const PROGRAM_NAME: &[u8] = b"plugin\0";

/// The host's side of an initialisation.
pub(super) struct Start {
    pub limiter: Limiter,
    pub log: Log,
    pub random_requests: usize,
    clock: Clock,
    random: SplitMix64,
}

impl Start {
    pub fn new(limits: &Limits) -> Self {
        Self {
            limiter: Limiter::new(limits.clone()),
            log: Log::new(limits),
            random_requests: 0,
            clock: Clock::default(),
            random: SplitMix64::secure(Meter::default()),
        }
    }
}

/// Defines every import of `module`.
pub(super) fn linker(module: &Module) -> Result<Linker<Start>> {
    let mut linker = Linker::new(module.engine());
    // Go imports some functions twice.
    linker.allow_shadowing(true);
    for import in module.imports() {
        let ExternType::Func(signature) = import.ty() else {
            continue;
        };
        let (is_wasi, name) = (import.module() == WASI, import.name().to_owned());
        linker.func_new(
            import.module(),
            import.name(),
            signature,
            move |mut caller, arguments, results| {
                let (memory, start) = memory_and_state(&mut caller)?;
                let errno = if is_wasi {
                    start.wasi(&name, arguments, memory)?
                } else {
                    start.contract(&name, arguments, memory)?
                };
                results.fill(Val::I32(errno));
                Ok(())
            },
        )?;
    }
    Ok(linker)
}

fn memory_and_state<'a>(caller: &'a mut Caller<Start>) -> Result<(Memory<'a>, &'a mut Start)> {
    let Some(Extern::Memory(memory)) = caller.get_export("memory") else {
        bail!("the module exports no memory");
    };
    let (bytes, start) = memory.data_and_store_mut(caller);
    Ok((Memory(bytes), start))
}

/// The arguments that are addresses, sizes or descriptors.
fn words(arguments: &[Val]) -> Vec<u32> {
    let words = arguments.iter().filter_map(Val::i32);
    words.map(i32::cast_unsigned).collect()
}

impl Start {
    fn contract(&mut self, name: &str, arguments: &[Val], mut memory: Memory) -> Result<i32> {
        let ("log", &[level, level_length, message, length]) = (name, &words(arguments)[..]) else {
            bail!("it called the host's `{name}` in init, where there is no request yet");
        };
        let level = level_named(&memory.text(level, level_length)?);
        self.log.line(level, &memory.text(message, length)?);
        Ok(SUCCESS)
    }

    fn wasi(&mut self, name: &str, arguments: &[Val], mut memory: Memory) -> Result<i32> {
        match (name, &words(arguments)[..]) {
            ("args_sizes_get", &[count, size]) => {
                memory.write(count, &1u32.to_le_bytes())?;
                memory.write(size, &(PROGRAM_NAME.len() as u32).to_le_bytes())?;
            }
            ("args_get", &[addresses, text]) => {
                memory.write(addresses, &text.to_le_bytes())?;
                memory.write(text, PROGRAM_NAME)?;
            }
            ("environ_sizes_get", &[count, size]) => {
                memory.write(count, &0u32.to_le_bytes())?;
                memory.write(size, &0u32.to_le_bytes())?;
            }
            ("clock_time_get", &[clock, time]) => {
                memory.write(time, &self.read_clock(clock).to_le_bytes())?;
            }
            ("random_get", &[buffer, length]) => {
                self.random_requests += 1;
                self.random.try_fill_bytes(memory.slice(buffer, length)?)?;
            }
            ("fd_write", &[STDOUT | STDERR, buffers, count, written]) => {
                let length = self.print(&mut memory, buffers, count)?;
                memory.write(written, &length.to_le_bytes())?;
            }
            ("poll_oneoff", &[subscription, event, _, event_count]) => {
                self.sleep(&mut memory, subscription, event)?;
                memory.write(event_count, &1u32.to_le_bytes())?;
            }
            ("proc_exit", &[status]) => return Err(I32Exit(status.cast_signed()).into()),
            ("environ_get" | "sched_yield", _) => {}
            // The rest is about files and sockets, and there are none.
            _ => return Ok(BAD_DESCRIPTOR),
        }
        Ok(SUCCESS)
    }

    /// Each call's clock starts anew, so the monotonic one runs before that start: it must never
    /// seem to go back.
    fn read_clock(&self, clock: u32) -> u64 {
        let now = self.clock.advance(READING_NANOSECONDS);
        if clock == WALL_CLOCK {
            now
        } else {
            now - START_NANOSECONDS
        }
    }

    /// Takes the first buffer only, which WASI allows, and returns its length.
    fn print(&self, memory: &mut Memory, buffers: u32, count: u32) -> Result<u32> {
        if count == 0 {
            return Ok(0);
        }
        let (address, length) = memory.span(buffers)?;
        self.log.print(memory.slice(address, length)?);
        Ok(length)
    }

    /// With no files, Go waits only for a relative timeout. That passes at once.
    fn sleep(&self, memory: &mut Memory, subscription: u32, event: u32) -> Result<()> {
        let subscription: [u8; 48] = memory.read(subscription)?;
        let (user_data, timeout) = (&subscription[..8], &subscription[24..32]);
        self.clock.advance(u64::from_le_bytes(timeout.try_into()?));
        // Zeros make it a clock's event, with no error.
        memory.write(event, &[0; 32])?;
        memory.write(event, user_data)
    }
}

/// A guest's memory, with every access checked.
pub(super) struct Memory<'a>(pub &'a mut [u8]);

impl Memory<'_> {
    /// The text whose address and length are at `address`.
    pub fn text_behind(&mut self, address: u32) -> Result<String> {
        let (address, length) = self.span(address)?;
        self.text(address, length)
    }

    fn text(&mut self, address: u32, length: u32) -> Result<String> {
        Ok(String::from_utf8_lossy(self.slice(address, length)?).into_owned())
    }

    /// An address and a length, side by side.
    fn span(&mut self, address: u32) -> Result<(u32, u32)> {
        let both = u64::from_le_bytes(self.read(address)?);
        Ok((both as u32, (both >> 32) as u32))
    }

    fn read<const N: usize>(&mut self, address: u32) -> Result<[u8; N]> {
        Ok((&*self.slice(address, N as u32)?).try_into()?)
    }

    fn write(&mut self, address: u32, bytes: &[u8]) -> Result<()> {
        let target = self.slice(address, bytes.len() as u32)?;
        target.copy_from_slice(bytes);
        Ok(())
    }

    fn slice(&mut self, address: u32, length: u32) -> Result<&mut [u8]> {
        let rest = self.0.get_mut(address as usize..);
        rest.and_then(|rest| rest.get_mut(..length as usize))
            .ok_or_else(|| format_err!("it gave the host an address outside its memory"))
    }
}
