//! Several requests at once.

use std::panic::resume_unwind;
use std::thread;

use crate::ReadError;

/// How many requests are under way at once.
const PARALLEL_READS: usize = 8;

/// The results of `read` in the order of `items`, or the first error in that order.
pub fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    read: impl Fn(&T) -> Result<R, ReadError> + Sync,
) -> Result<Vec<R>, ReadError> {
    let mut results = Vec::new();
    for batch in items.chunks(PARALLEL_READS) {
        thread::scope(|scope| {
            let threads: Vec<_> = batch
                .iter()
                .map(|item| scope.spawn(|| read(item)))
                .collect();
            for thread in threads {
                results.push(thread.join().unwrap_or_else(|panic| resume_unwind(panic))?);
            }
            Ok(())
        })?;
    }
    Ok(results)
}
