//! ddcheck as its users meet it: through the command, claim files and the library.

mod architecture;
mod asymptotic;
mod awkward;
mod checks;
mod command;
mod errors;
mod explore;
mod hints;
mod library;
#[cfg(target_os = "linux")]
mod limits;
mod mangled;
mod manual;
mod misread_files;
mod readers;
mod reference_values;
mod release;
mod reports;
mod sample_files;
mod sandbox;
mod shapes;
#[cfg(unix)]
mod slurm;
mod solvers;
mod stopping;
mod store;
mod tolerance;
mod training;
mod traps;
