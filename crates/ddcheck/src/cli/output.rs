//! Standard output and standard error, which may be closed at any time.

use std::io::{self, ErrorKind, IsTerminal, Write};

use ddcheck::Error;

/// Returns false if the reader has gone, which is its right and no error.
pub fn print(text: impl AsRef<[u8]>) -> Result<bool, Error> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_ref()).and_then(|()| stdout.flush()) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(false),
        Err(error) => Err(Error::new(format!("cannot write the output: {error}"))),
    }
}

pub fn goes_to_terminal() -> bool {
    io::stdout().is_terminal()
}

pub fn report_error(message: &dyn std::fmt::Display) {
    // If this fails there is nowhere left to say so.
    let _ = writeln!(io::stderr(), "{message}");
}
