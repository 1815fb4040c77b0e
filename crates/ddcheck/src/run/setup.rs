//! What a point has beside its parameters: the claim's data, and the results of its `[setup]`.

use std::cell::RefCell;
use std::sync::Arc;

use ddcheck_lang::{Context, Use, Value};
use ddcheck_sim::Stream;
use ddcheck_verdict::Stage;

use super::formula::Script;
use crate::error::Fault;
use crate::{Claim, Point, language};

/// A run of the program.
struct Outcome {
    stage: Stage,
    inputs: Vec<Option<Value>>,
    values: Vec<(String, Value)>,
    rounded: bool,
    work: f64,
}

pub(super) struct Setup {
    data: Vec<(String, Value)>,
    pub script: Arc<Script>,
    /// The parameters that the program reads.
    inputs: Vec<String>,
    /// The latest run at each stage. Points that differ only in other parameters share its arrays.
    latest: RefCell<Vec<Outcome>>,
}

impl Setup {
    pub fn new(claim: &Claim, parameters: &[String]) -> Result<Self, Fault> {
        let arrays = claim.data.as_ref().map(|data| data.arrays()).transpose()?;
        let data: Vec<_> = arrays
            .iter()
            .flat_map(|arrays| &arrays.values)
            .map(|(name, value)| (name.to_string(), value.clone()))
            .collect();
        let clash = |name: &String, table: &str| {
            Fault::new(Default::default(), format!("{table} `{name}`, which is already taken"))
        };
        if let Some((name, _)) = data.iter().find(|(name, _)| parameters.contains(name)) {
            return Err(clash(name, "[data] gives the name").with_help("rename that parameter".to_string()));
        }
        let given: Vec<String> = parameters.iter().chain(data.iter().map(|(name, _)| name)).cloned().collect();
        let script = Script::new(&claim.setup, &given, &language::SETUP)?;
        if let Some(name) = script.assigned().find(|name| given.contains(name)) {
            return Err(clash(&name, "[setup] assigns").with_help("it is a parameter, or a name of [data]".to_string()));
        }
        let read = claim.setup.inputs_of(script.assigned().map(|name| Use { name, rounded: false }).collect());
        let inputs = read.into_iter().map(|used| used.name).filter(|name| parameters.contains(name)).collect();
        Ok(Self { data, script: script.into(), inputs, latest: RefCell::default() })
    }

    /// The names that it adds to a point.
    pub fn names(&self) -> Vec<String> {
        self.data.iter().map(|(name, _)| name.clone()).chain(self.script.assigned()).collect()
    }

    /// The nominal nanoseconds of the latest run at this stage.
    pub fn work(&self, stage: Stage) -> f64 {
        self.latest.borrow().iter().find(|outcome| outcome.stage == stage).map_or(0.0, |outcome| outcome.work)
    }

    /// Runs the program within `work_limit`, and notes in `rounded` whether it rounded anything.
    /// Returns the entries of its results.
    pub fn extend(
        &self,
        point: &mut Point,
        (stage, stream): (Stage, Stream),
        work_limit: f64,
        rounded: &mut bool,
    ) -> Result<usize, Fault> {
        point.0.extend(self.data.iter().cloned());
        let inputs: Vec<_> = self.inputs.iter().map(|name| point.0.get(name).cloned()).collect();
        let mut latest = self.latest.borrow_mut();
        latest.retain(|outcome| outcome.stage != stage || outcome.inputs == inputs);
        if latest.iter().all(|outcome| outcome.stage != stage) {
            let mut generator = stream.generator();
            let mut context = Context { host: Some(&mut generator), work_limit, ..Context::default() };
            let frame = self.script.run(point, &mut context);
            *rounded |= context.rounded;
            let (frame, assigned) = (frame?, self.script.program.assigned());
            let values = assigned.map(|(name, slot)| (name.into(), frame.get(slot).clone())).collect();
            latest.push(Outcome { stage, inputs, values, rounded: context.rounded, work: context.work });
        }
        let outcome = latest.iter().find(|outcome| outcome.stage == stage).expect("it was just made");
        *rounded |= outcome.rounded;
        point.0.extend(outcome.values.iter().cloned());
        Ok(outcome.values.iter().map(|(_, value)| value.entries().len()).sum())
    }
}
