//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, ValueEnum};
use ddcheck::{Claim, Engine, Error, Shard, Sweep};
use ddcheck_report::{Destination, Format, Width};

const EXIT_STATUS: &str = "Exit status: 0 every verdict is the expected one; 1 a claim was decided against its expectation; \
                           3 none was, but some are inconclusive; 2 bad input or usage.";

/// Tells whether a risk formula is right: confirmed, refuted or inconclusive, at an error rate of 1 in 1000.
#[derive(Debug, Parser)]
#[command(name = "ddcheck", version, after_help = EXIT_STATUS, max_term_width = 100)]
pub enum Command {
    /// Judge claims
    #[command(after_help = EXIT_STATUS)]
    Verify(Verify),
    /// List the built-in claims
    List,
    /// Print a built-in claim, ready to copy and edit
    Show {
        /// An id from `ddcheck list`
        id: String,
    },
    /// Print the values of single trials as CSV, with no verdict
    Simulate(Simulate),
    /// Look for double descent in a table of your own, and see which predictions fit it
    Explore(Explore),
    /// Estimate effective model complexity: the most samples that a claim's simulation can fit
    Complexity(Complexity),
    /// Render a result record again, without simulating
    Report {
        /// The output of `verify --json`, or a report's results.json
        results: PathBuf,
        /// The folder to write to
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        #[command(flatten)]
        layout: Layout,
    },
    /// Compare two result records; exit with 1 if a verdict, theory value or estimate changed
    Diff {
        /// The earlier record
        old: PathBuf,
        /// The later record
        new: PathBuf,
    },
    /// Write a commented claim that verifies as it stands
    New {
        /// The file to create
        file: PathBuf,
    },
    /// Make a crate whose `cargo test` checks a folder of claims
    Init {
        /// The folder to make it in
        dir: PathBuf,
        /// Depend on ddcheck through this git URL, not the folder that this program was built from
        #[arg(long, value_name = "URL")]
        git: Option<String>,
    },
    /// Print the JSON schema of a claim file, for editors
    Schema,
    /// Print a script that completes commands and options in a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Debug, Args)]
pub struct Verify {
    /// Built-in ids, id prefixes, files or folders [default: the quick catalogue]
    #[arg(value_name = "CLAIM")]
    pub claims: Vec<String>,
    /// Include the slow claims
    #[arg(long)]
    pub all: bool,
    /// Print the result record, and nothing else
    #[arg(long)]
    pub json: bool,
    /// Print every claim's table, however many claims there are
    #[arg(long, short)]
    pub verbose: bool,
    /// Write a report to this folder
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub layout: Layout,
    /// The most work per claim, in nominal time of one core [default: the claim's, or 240s]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub budget: Option<Duration>,
    /// Keep finished trials in this folder, and use those that it has
    #[arg(long, value_name = "DIR")]
    pub store: Option<PathBuf>,
    /// Run each round as a Slurm array of this many tasks; all nodes must see the store
    #[arg(long, value_name = "JOBS", requires = "store", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    pub slurm: Option<u32>,
    /// Options to pass on, such as --sbatch="--partition=short --cpus-per-task=4"; may be repeated
    #[arg(long, value_name = "OPTIONS", requires = "slurm", allow_hyphen_values = true)]
    pub sbatch: Vec<String>,
    /// Estimate the time and memory from a short pilot, and judge nothing
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    pub run: RunOptions,
}

#[derive(Debug, Args)]
pub struct Simulate {
    /// A built-in id or a file
    pub claim: String,
    /// The number of trials at each point
    #[arg(long, value_name = "N", default_value_t = 1000)]
    pub trials: u64,
    /// Let a built-in model average the noise out of each trial, which keeps only the means
    #[arg(long)]
    pub averaged: bool,
    /// Print nothing, and put the trials in this folder for `verify --store`, at every size that it needs
    #[arg(long, value_name = "DIR", conflicts_with = "averaged")]
    pub store: Option<PathBuf>,
    /// Run only share I of N of those trials, counted from 1
    #[arg(long, value_name = "I/N", requires = "store")]
    pub shard: Option<Shard>,
    /// Read the trials to run from standard input, as a task of `verify --slurm` does
    #[arg(long, hide = true, requires = "store")]
    pub round: bool,
    #[command(flatten)]
    pub run: RunOptions,
}

#[derive(Debug, Args)]
pub struct Explore {
    /// A CSV file with a header, or a .npy file of one matrix
    pub file: PathBuf,
    /// The column to predict; in a .npy file, its number from 1
    #[arg(long, value_name = "COLUMN")]
    pub target: String,
    /// What to vary [default: the rows, or the columns if rows are few]
    #[arg(long, value_enum)]
    pub sweep: Option<Sweep>,
    /// The training rows, where they are not swept
    #[arg(long, value_name = "N")]
    pub rows: Option<usize>,
    /// Use only the first P columns, where they are not swept [default: at most 200]
    #[arg(long, value_name = "P")]
    pub columns: Option<usize>,
    /// Leave a column out; may be repeated
    #[arg(long, value_name = "COLUMN")]
    pub drop: Vec<String>,
    /// A text that stands for a missing value, such as ? or -999; may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub missing: Vec<String>,
    /// Print the result record, and nothing else
    #[arg(long)]
    pub json: bool,
    /// Write a report, and a claim file that repeats the study, to this folder
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub layout: Layout,
    #[command(flatten)]
    pub sampling: Sampling,
}

#[derive(Debug, Args)]
pub struct Complexity {
    /// A built-in id or a file; its theory and checks play no part
    pub claim: String,
    /// The mean training error that still counts as fitting
    #[arg(long, value_name = "ERROR", default_value_t = 0.1)]
    pub threshold: f64,
    /// The quantity that is the training error
    #[arg(long, default_value = "train_error")]
    pub quantity: String,
    /// For a program, the parameter that is the number of samples
    #[arg(long, value_name = "NAME")]
    pub along: Option<String>,
    /// The number of trials at each size
    #[arg(long, value_name = "N", default_value_t = 256)]
    pub trials: u64,
    /// The most samples to try
    #[arg(long, value_name = "N", default_value_t = 2048)]
    pub cap: u64,
    /// Print the estimates as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub run: RunOptions,
}

#[derive(Debug, Args)]
pub struct Sampling {
    /// The seed
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// The number of threads; it does not change the result [default: the CPUs allowed]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub threads: Option<u16>,
    /// Stop after this long, such as 90s, 10m or 2h; what is undecided is inconclusive
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub max_time: Option<Duration>,
}

#[derive(Debug, Args)]
pub struct RunOptions {
    /// The relative gap that counts as agreement, such as 0.01 or 1% [default: the claim's]
    #[arg(long, value_parser = ddcheck::parse_tolerance)]
    tolerance: Option<f64>,
    /// Override a parameter with an expression, or a swept name with a list such as c=0.5,2
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    pub set: Vec<(String, String)>,
    /// The fastest engine that a built-in model may use [default: the claim's]
    #[arg(long, value_enum)]
    engine: Option<EngineName>,
    /// The folder of the IDX files of Fashion-MNIST or MNIST, for claims that need images
    #[arg(long, value_name = "DIR")]
    images: Option<PathBuf>,
    #[command(flatten)]
    pub sampling: Sampling,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum EngineName {
    Auto,
    Structured,
    Dense,
    Literal,
}

#[derive(Debug, Args)]
pub struct Layout {
    /// The kinds of file in the report, between commas [default: all]
    #[arg(long, value_name = "LIST", value_delimiter = ',', requires = "out", value_parser = named(Format::ALL))]
    formats: Vec<Format>,
    /// The width of the figures [default: page]
    #[arg(long, requires = "out", value_parser = named(&[("column", Width::Column), ("page", Width::Page)]))]
    width: Option<Width>,
}

fn named<T: Copy + Send + Sync>(choices: &'static [(&'static str, T)]) -> impl TypedValueParser<Value = T> {
    let choose =
        |typed: String| choices.iter().find(|(name, _)| *name == typed).map(|(_, choice)| *choice).ok_or("unknown");
    PossibleValuesParser::new(choices.iter().map(|(name, _)| *name)).try_map(choose)
}

fn duration(text: &str) -> Result<Duration, String> {
    let units = [("ms", 1e-3), ("s", 1.0), ("min", 60.0), ("m", 60.0), ("h", 3600.0)];
    let (number, unit) =
        units.iter().find_map(|(suffix, unit)| Some((text.strip_suffix(suffix)?, *unit))).unwrap_or((text, 1.0));
    let seconds = number.trim().parse::<f64>().ok().and_then(|number| Duration::try_from_secs_f64(number * unit).ok());
    seconds.ok_or_else(|| "expected a time such as 30, 90s, 10m or 2h".into())
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.trim().into(), value.trim().into())).ok_or("expected NAME=VALUE")
}

impl Layout {
    pub fn destination(&self, folder: PathBuf) -> Destination {
        let all = || Format::ALL.iter().map(|(_, format)| *format).collect();
        Destination {
            folder,
            formats: if self.formats.is_empty() { all() } else { self.formats.clone() },
            width: self.width.unwrap_or(Width::Page),
        }
    }
}

impl RunOptions {
    /// Applies the engine, the tolerance, the images, and each `--set` whose name `applies`.
    pub fn adjust(&self, claim: Claim, applies: impl Fn(&Claim, &str) -> bool) -> Result<Claim, Error> {
        let claim = match self.engine {
            None => claim,
            Some(EngineName::Auto | EngineName::Structured) => claim.engine(Engine::Structured),
            Some(EngineName::Dense) => claim.engine(Engine::Dense),
            Some(EngineName::Literal) => claim.engine(Engine::Literal),
        };
        let claim = self.tolerance.into_iter().fold(claim, Claim::tolerance);
        let claim = self.images.iter().fold(claim, Claim::images);
        self.set.iter().try_fold(
            claim,
            |claim, (name, value)| if applies(&claim, name) { claim.set(name, value) } else { Ok(claim) },
        )
    }
}
