//! Work on many Clusters at once, with results in order and a progress bar.

use std::io::{self, IsTerminal};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use rayon::prelude::*;

/// Results that each thread may hold before they are handed on. It bounds the memory of a long run.
const BATCH_PER_THREAD: usize = 64;

/// A shorter run shows no bar.
const BAR_DELAY: Duration = Duration::from_millis(500);

/// Runs `work` for all items on every core, and hands each result to `take` in the items' order.
pub fn in_order<'a, T: Sync, R: Send, E>(
    items: &'a [T],
    work: impl Fn(&'a T) -> R + Sync,
    mut take: impl FnMut(&'a T, R) -> Result<(), E>,
) -> Result<(), E> {
    let style =
        ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} Clusters, {eta} left")
            .expect("the template is valid");
    let bar = ProgressBar::with_draw_target(Some(items.len() as u64), ProgressDrawTarget::hidden())
        .with_style(style);
    let on_terminal = io::stderr().is_terminal();
    let result = items
        .chunks(BATCH_PER_THREAD * rayon::current_num_threads())
        .try_for_each(|batch| {
            let advance = |_: &R| {
                if on_terminal && bar.is_hidden() && bar.elapsed() > BAR_DELAY {
                    bar.set_draw_target(ProgressDrawTarget::stderr());
                }
                bar.inc(1);
            };
            let results: Vec<_> = batch.par_iter().map(&work).inspect(advance).collect();
            bar.suspend(|| {
                batch
                    .iter()
                    .zip(results)
                    .try_for_each(|(item, result)| take(item, result))
            })
        });
    bar.finish_and_clear();
    result
}
