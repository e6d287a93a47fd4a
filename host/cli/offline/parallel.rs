//! Work on many Clusters at once, with results in order and a progress bar.

use capiwasm_progress::Task;
use rayon::prelude::*;

/// Results that each thread may hold before they are handed on. It bounds the memory of a long run.
const BATCH_PER_THREAD: usize = 64;

/// Runs `work` for all items on every core, and hands each result to `take` in the items' order.
///
/// `take` may write to stdout. It must not use [`print`](crate::print), which pauses the bar too.
pub fn in_order<'a, T: Sync, R: Send, E>(
    items: &'a [T],
    work: impl Fn(&'a T) -> R + Sync,
    mut take: impl FnMut(&'a T, R) -> Result<(), E>,
) -> Result<(), E> {
    let task = Task::of(items.len(), "Clusters");
    for batch in items.chunks(BATCH_PER_THREAD * rayon::current_num_threads()) {
        let results = batch.par_iter().map(&work).inspect(|_| task.advance(1));
        let results: Vec<_> = results.collect();
        capiwasm_progress::pause(|| {
            let mut done = batch.iter().zip(results);
            done.try_for_each(|(item, result)| take(item, result))
        })?;
    }
    Ok(())
}
