//! The name of a column.

use xxhash_rust::xxh3::Xxh3Default;

/// A 128-bit hash of a sequence of parts. It is the same on every machine.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Key(pub(crate) u128);

impl Key {
    fn extended(self, write: impl FnOnce(&mut Xxh3Default)) -> Self {
        let mut hasher = Xxh3Default::new();
        hasher.update(&self.0.to_le_bytes());
        write(&mut hasher);
        Self(hasher.digest128())
    }

    /// This key followed by a text.
    pub fn with_text(self, text: &str) -> Self {
        self.extended(|hasher| hasher.update(text.as_bytes()))
    }

    /// This key followed by whole numbers.
    pub fn with_words(self, words: &[u64]) -> Self {
        self.extended(|hasher| words.iter().for_each(|word| hasher.update(&word.to_le_bytes())))
    }

    /// This key followed by the exact bits of these numbers.
    pub fn with_numbers(self, numbers: &[f64]) -> Self {
        let bytes = |chunk: &[f64]| chunk.iter().flat_map(|number| number.to_le_bytes()).collect::<Vec<u8>>();
        self.extended(|hasher| numbers.chunks(4096).for_each(|chunk| hasher.update(&bytes(chunk))))
    }

    /// This key followed by another.
    pub fn with_key(self, other: Key) -> Self {
        self.extended(|hasher| hasher.update(&other.0.to_le_bytes()))
    }
}
