//! Finds rows that were saved more than once, which would make an interval too narrow.

/// Chance ties recur unevenly; this many values recurring equally often are copies.
const WATCHED: usize = 24;

/// How often the first distinct values of one point occur.
#[derive(Default)]
pub(super) struct Repeats(Vec<(f64, u64)>);

impl Repeats {
    #[inline]
    pub fn add(&mut self, value: f64) {
        match self.0.iter().position(|(seen, _)| *seen == value) {
            Some(index) => self.0[index].1 += 1,
            None if self.0.len() < WATCHED && !value.is_nan() => self.0.push((value, 1)),
            None => {}
        }
    }

    /// The number of copies, if there is more than one.
    pub fn copies(&self) -> Option<u64> {
        let (_, copies) = *self.0.get(WATCHED - 1)?;
        (copies > 1 && self.0.iter().all(|(_, count)| *count == copies)).then_some(copies)
    }
}
