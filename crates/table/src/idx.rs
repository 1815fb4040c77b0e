//! The IDX format of MNIST and Fashion-MNIST.

use std::io::{BufRead, Read};

use flate2::bufread::MultiGzDecoder;

use crate::Error;
use crate::columns::MAX_CELLS;

/// An array of bytes, with its last index varying fastest.
#[derive(Debug)]
pub struct Idx {
    /// The size along each index.
    pub shape: Vec<usize>,
    /// The entries.
    pub bytes: Vec<u8>,
}

impl Idx {
    /// Reads a file that may be gzipped. Browsers unpack such files and keep their names, so the
    /// first byte decides.
    pub fn read<'a>(mut source: impl BufRead + 'a) -> Result<Self, Error> {
        let is_packed = source.fill_buf()?.first() == Some(&0x1f);
        let mut source: Box<dyn Read> =
            if is_packed { Box::new(MultiGzDecoder::new(source)) } else { Box::new(source) };
        let mut word = || {
            let mut word = [0; 4];
            source.read_exact(&mut word).map(|()| word).map_err(|_| Error::Idx("its header is cut short or damaged"))
        };
        let [0, 0, 8, dimensions @ 1..=3] = word()? else { return Err(Error::Idx("it does not begin as one")) };
        let shape: Vec<usize> =
            (0..dimensions).map(|_| Ok(u32::from_be_bytes(word()?) as usize)).collect::<Result<_, Error>>()?;
        let length = shape.iter().try_fold(1_usize, |length, size| length.checked_mul(*size));
        let (length, mut bytes) = (length.filter(|length| *length <= MAX_CELLS).ok_or(Error::TooLarge)?, Vec::new());
        source.take(length as u64 + 1).read_to_end(&mut bytes)?;
        if bytes.len() == length && length > 0 {
            Ok(Self { shape, bytes })
        } else {
            Err(Error::Idx("its length does not match its header"))
        }
    }
}
