//! `ddcheck verify --dry-run`.

use ddcheck::{Claim, Error, Forecast, Options};
use ddcheck_verdict::{aligned, significant};

use crate::output::{print, report_error};
use crate::{Status, progress};

fn time(seconds: f64) -> String {
    let units = [(172_800.0, 86_400.0, "days"), (7200.0, 3600.0, "h"), (120.0, 60.0, "min")];
    let (_, length, unit) = units.into_iter().find(|(least, ..)| seconds >= *least).unwrap_or((0.0, 1.0, "s"));
    if seconds.is_finite() {
        format!("{} {unit}", significant((seconds / length).max(0.1), 2))
    } else {
        "past the engine's limit".into()
    }
}

fn row(forecast: &Forecast, workers: usize) -> Vec<String> {
    let bound = if forecast.is_lower_bound { "at least " } else { "" };
    let [whole, shared] = [1, workers].map(|cores| format!("{bound}{}", time(forecast.core_seconds / cores as f64)));
    let budget = forecast.budget_needed.filter(|needed| needed.is_finite());
    let advice = budget.map_or(String::new(), |needed| format!("needs --budget {}", significant(1.5 * needed, 1)));
    vec![forecast.id.clone(), whole, shared, format!("{:.0} MB", 20.0 + forecast.bytes_per_thread / 1e6), advice]
}

/// `workers` is the number of threads, or of Slurm tasks.
pub fn dry_run(
    claims: &[Result<Claim, Error>],
    options: &Options,
    workers: usize,
    json: bool,
) -> Result<Status, Error> {
    let pilot = |claim: &Result<Claim, Error>| {
        let forecast = claim
            .clone()
            .and_then(|claim| progress::showing(Some(claim.id()), &options.monitor, || claim.forecast(options)));
        forecast.inspect_err(|error| report_error(error)).ok()
    };
    let forecasts: Vec<Forecast> = claims.iter().filter_map(pilot).collect();
    let headings = ["claim".into(), "on one core".into(), format!("on {workers}"), "memory per core".into()].into();
    let rows: Vec<_> = [headings].into_iter().chain(forecasts.iter().map(|forecast| row(forecast, workers))).collect();
    if json {
        print(serde_json::to_string_pretty(&forecasts).map_err(Error::new)? + "\n")?;
    } else if !forecasts.is_empty() {
        let total = time(forecasts.iter().map(|forecast| forecast.core_seconds).sum());
        let table = aligned(&rows, |column| (1..4).contains(&column));
        print(format!(
            "{table}In all, about {total} of one core. Trials double, so expect to be off by a factor of two.\n"
        ))?;
    }
    Ok(match forecasts.len() == claims.len() {
        _ if options.monitor.is_stopped() => Status::Inconclusive,
        true => Status::AsExpected,
        false => Status::BadInput,
    })
}
