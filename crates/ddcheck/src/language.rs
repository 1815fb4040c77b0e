//! Which functions each part of a claim may call.

use std::sync::LazyLock;

use ddcheck_lang::Library;
use ddcheck_sim::DRAWS;
use ddcheck_theory::FUNCTIONS as SOLVERS;

const SOLVERS_HEADING: &str = "Solvers (not in a simulation)";
const DRAWS_HEADING: &str = "Random draws (only in a simulation or its setup)";

/// For the theory, parameters and checks.
pub(crate) static THEORY: LazyLock<Library> = LazyLock::new(|| {
    let reason = "draws at random, which only the programs of [simulate] and [setup] may do";
    Library::standard().with(SOLVERS_HEADING, SOLVERS).refusing(DRAWS, reason)
});

/// For a trial.
pub(crate) static TRIAL: LazyLock<Library> = LazyLock::new(|| {
    Library::standard()
        .with(DRAWS_HEADING, DRAWS)
        .refusing(SOLVERS, "is part of the theory, which a simulation may not use")
});

/// For the setup, which both sides see.
pub(crate) static SETUP: LazyLock<Library> =
    LazyLock::new(|| Library::standard().with(SOLVERS_HEADING, SOLVERS).with(DRAWS_HEADING, DRAWS));

pub(crate) fn is_draw(name: &str) -> bool {
    DRAWS.iter().any(|draw| draw.name() == name)
}

pub(crate) fn is_solver(name: &str) -> bool {
    SOLVERS.iter().any(|solver| solver.name() == name)
}
