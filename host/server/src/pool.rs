//! The threads that run plugins.

use std::collections::VecDeque;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{self, Thread};

use crate::lock;

/// Room for a guest's stack and the host's own, so that the sandbox need not switch stacks.
pub(crate) const STACK_BYTES: usize = 4 << 20;

type Job = Box<dyn FnOnce() + Send>;

/// A fixed number of workers, shared between plugins.
///
/// A plugin starts a call only while it runs fewer than there are idle workers. So it never holds
/// more than half of them, and the last one is kept for a plugin that is running nothing.
pub(crate) struct Pool {
    queue: Mutex<Queue>,
}

struct Queue {
    idle: usize,
    /// The last to fall asleep is woken first, as its stack and heap are still in the CPU's caches.
    asleep: Vec<Thread>,
    /// The plugins that have work, least recently served first.
    lanes: VecDeque<Lane>,
}

struct Lane {
    plugin: Arc<str>,
    running: usize,
    waiting: VecDeque<Job>,
}

/// How many calls the pool holds.
#[derive(Default)]
pub(crate) struct Load {
    pub running: usize,
    pub waiting: usize,
}

impl Pool {
    /// The workers last as long as the process.
    pub fn start(workers: usize) -> io::Result<Arc<Self>> {
        let pool = Arc::new(Self {
            queue: Mutex::new(Queue::new(workers)),
        });
        for _ in 0..workers {
            let pool = pool.clone();
            thread::Builder::new()
                .name("worker".into())
                .stack_size(STACK_BYTES)
                .spawn(move || pool.work())?;
        }
        Ok(pool)
    }

    /// Queues a job, which must not panic.
    pub fn submit(&self, plugin: &Arc<str>, job: impl FnOnce() + Send + 'static) {
        let mut queue = lock(&self.queue);
        queue.push(plugin, Box::new(job));
        release(queue);
    }

    pub fn load(&self) -> Load {
        let mut load = Load::default();
        for lane in &lock(&self.queue).lanes {
            load.running += lane.running;
            load.waiting += lane.waiting.len();
        }
        load
    }

    fn work(&self) {
        let this = thread::current();
        let mut queue = lock(&self.queue);
        loop {
            let Some((plugin, job)) = queue.start() else {
                queue.asleep.push(this.clone());
                drop(queue);
                thread::park();
                queue = lock(&self.queue);
                // A thread may also wake for no reason.
                queue.asleep.retain(|worker| worker.id() != this.id());
                continue;
            };
            // One call's end can let two others start.
            release(queue);
            job();
            queue = lock(&self.queue);
            queue.finish(&plugin);
        }
    }
}

/// Unlocks the queue, and wakes a worker if a call can start.
fn release(mut queue: MutexGuard<Queue>) {
    let worker = queue.next_lane().and_then(|_| queue.asleep.pop());
    drop(queue);
    if let Some(worker) = worker {
        worker.unpark();
    }
}

impl Queue {
    fn new(workers: usize) -> Self {
        Self {
            idle: workers,
            asleep: Vec::new(),
            lanes: VecDeque::new(),
        }
    }

    fn push(&mut self, plugin: &Arc<str>, job: Job) {
        match self.lanes.iter_mut().find(|lane| lane.plugin == *plugin) {
            Some(lane) => lane.waiting.push_back(job),
            None => self.lanes.push_back(Lane {
                plugin: plugin.clone(),
                running: 0,
                waiting: VecDeque::from([job]),
            }),
        }
    }

    fn next_lane(&self) -> Option<usize> {
        self.lanes
            .iter()
            .enumerate()
            .filter(|(_, lane)| !lane.waiting.is_empty() && lane.running < self.idle)
            .min_by_key(|(_, lane)| lane.running)
            .map(|(index, _)| index)
    }

    fn start(&mut self) -> Option<(Arc<str>, Job)> {
        let mut lane = self.lanes.remove(self.next_lane()?)?;
        let started = (lane.plugin.clone(), lane.waiting.pop_front()?);
        lane.running += 1;
        self.idle -= 1;
        self.lanes.push_back(lane);
        Some(started)
    }

    fn finish(&mut self, plugin: &str) {
        self.idle += 1;
        self.lanes.retain_mut(|lane| {
            lane.running -= usize::from(*lane.plugin == *plugin);
            lane.running > 0 || !lane.waiting.is_empty()
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flood(queue: &mut Queue, plugin: &str) {
        (0..50).for_each(|_| queue.push(&plugin.into(), Box::new(|| ())));
    }

    fn start_all(queue: &mut Queue) -> String {
        std::iter::from_fn(|| Some(queue.start()?.0.to_string())).collect()
    }

    #[test]
    fn busy_plugins_leave_a_worker_for_the_next() {
        let mut queue = Queue::new(8);
        for (plugin, started) in [
            ("a", "aaaa"),
            ("b", "bb"),
            ("c", "c"),
            ("d", "d"),
            ("e", ""),
        ] {
            flood(&mut queue, plugin);
            assert_eq!(start_all(&mut queue), started);
        }
        queue.finish("a");
        assert_eq!(start_all(&mut queue), "e");
    }

    #[test]
    fn more_plugins_than_workers_take_turns() {
        let mut queue = Queue::new(1);
        for plugin in ["a", "b", "c"] {
            flood(&mut queue, plugin);
        }
        let mut order = String::new();
        for _ in 0..6 {
            let plugin = start_all(&mut queue);
            queue.finish(&plugin);
            order += &plugin;
        }
        assert_eq!(order, "abcabc");
    }
}
