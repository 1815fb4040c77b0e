//! `ddcheck complexity`.

use ddcheck::{Complexity, ComplexityQuery, Error};
use ddcheck_verdict::{aligned, count, significant};

use crate::output::print;
use crate::{arguments, progress, select};

fn row(complexity: &Complexity, cap: u64) -> Vec<String> {
    let point = complexity.point.iter().map(|(name, value)| format!("{name} = {}", significant(*value, 6)));
    let (low, estimate) =
        (count(complexity.low), complexity.estimate.map_or(format!("at least {}", count(cap)), count));
    let interval = complexity.high.map_or(format!("{low} or more"), |high| format!("{low} to {}", count(high)));
    vec![point.collect::<Vec<_>>().join(", "), estimate, interval]
}

pub fn complexity(arguments: arguments::Complexity) -> Result<(), Error> {
    let arguments::Complexity { claim, threshold, quantity, along, trials, cap, json, run } = arguments;
    let (claim, options) = (run.adjust(select::one(&claim)?, |_, _| true)?, run.sampling.start(None)?);
    let query = ComplexityQuery { quantity, threshold, along, trials, cap };
    let results = progress::showing(Some(claim.id()), &options.monitor, || claim.complexity(&query, &options))?;
    let headings = ["point", "complexity", "99.9% interval"].map(String::from).into();
    let rows: Vec<_> = [headings].into_iter().chain(results.iter().map(|result| row(result, cap))).collect();
    print(match json {
        true => serde_json::to_string_pretty(&results).map_err(Error::new)? + "\n",
        false => format!(
            "The most samples at which the mean of {} is at most {threshold}:\n{}",
            query.quantity,
            aligned(&rows, |column| column > 0)
        ),
    })
    .map(|_| ())
}
