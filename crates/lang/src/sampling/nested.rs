//! What a survey tells the survey around it.
//!
//! An inner integral over y can be zero for most x, and hide a narrow feature in x. Its signals show
//! where: one of them comes closer to zero, or the features of two of them meet.

use std::collections::BTreeMap;

use super::gap::Sample;
use super::signal::{Kind, Signal, bell};
use super::survey::Survey;
use crate::Error;

/// The meetings of this many signals are followed.
const MAX_PAIRED: usize = 12;

/// One signal, over all the samples.
struct Track<'a> {
    samples: &'a [Sample],
    position: usize,
    first: Signal,
}

impl Survey<'_, '_, '_, '_> {
    pub fn report_to_outer(&mut self, samples: &[Sample]) -> Result<(), Error> {
        if self.call.machine.trace.is_some() {
            let signals = summary(samples);
            self.call.charge(2.0 * (signals.len() * samples.len()) as f64)?;
            self.call.watch(|trace, _| trace.signals.extend(signals));
        }
        Ok(())
    }
}

fn summary(samples: &[Sample]) -> Vec<Signal> {
    let mut tracks = BTreeMap::new();
    let mut previous: &[Signal] = &[];
    for sample in samples {
        for (position, &first) in sample.signals.iter().enumerate() {
            if previous.get(position).is_none_or(|known| known.site != first.site) {
                tracks.entry((position, first.site)).or_insert(Track { samples, position, first });
            }
        }
        previous = &sample.signals;
    }
    let mut signals = Vec::new();
    let mut varying = Vec::new();
    for track in tracks.values() {
        if track.values().all(|(_, value)| value == track.first.value || value.is_nan()) {
            signals.push(track.first);
        } else if !track.first.is_periodic() {
            signals.extend(track.closest_approach());
            varying.push(track);
        }
    }
    varying.truncate(MAX_PAIRED);
    for (index, track) in varying.iter().enumerate() {
        if track.first.kind == Kind::Exponent {
            let exponents = varying[..index].iter().filter(|other| other.first.kind == Kind::Exponent);
            signals.extend(exponents.map(|other| track.distance_to(other)));
        }
        for switch in track.switches().take(2) {
            signals.extend(varying.iter().map(|other| other.derived(track.first.site, other.value_at_switch(switch))));
        }
    }
    signals
}

impl Track<'_> {
    fn at(&self, index: usize) -> Option<&Signal> {
        self.samples.get(index)?.signal(self.position, &self.first)
    }

    fn values(&self) -> impl Iterator<Item = (usize, f64)> {
        (0..self.samples.len()).filter_map(|index| Some((index, self.at(index)?.value)))
    }

    fn derived(&self, salt: u32, value: f64) -> Signal {
        let site = self.first.site.rotate_left(7) ^ salt;
        Signal { site, kind: self.first.kind, is_noise: value == 0.0, value }
    }

    /// The indices of the samples after which it switches.
    fn switches(&self) -> impl Iterator<Item = usize> {
        let switches =
            |&index: &usize| self.at(index).zip(self.at(index + 1)).is_some_and(|(a, b)| a.is_across_from(b));
        (0..self.samples.len()).filter(|&index| self.samples[index].closes.is_some()).filter(switches)
    }

    /// How far it stays above zero, and how far below.
    fn closest_approach(&self) -> [Signal; 2] {
        [1.0, -1.0].map(|side: f64| {
            let defined = self.values().filter(|(_, value)| !value.is_nan());
            let closest = defined.min_by(|a, b| (side * a.1).total_cmp(&(side * b.1)));
            let clear = closest.filter(|&(index, value)| side * value > 0.0 && self.is_settled(index));
            self.derived(u32::from(side > 0.0), clear.map_or(0.0, |(_, value)| value.abs()))
        })
    }

    /// A value that is still falling at the last float stands for zero.
    fn is_settled(&self, index: usize) -> bool {
        let sample = &self.samples[index];
        let before = sample.opens.is_none().then(|| self.at(index - 1));
        let after = sample.closes.is_none().then(|| self.at(index + 1));
        let clearance = self.at(index).map_or(0.0, Signal::clearance);
        let mut neighbours = [before, after].into_iter().flatten().flatten();
        clearance > 0.0 && neighbours.all(|neighbour| neighbour.clearance() <= 4.0 * clearance)
    }

    /// Its value where another signal switches, from whichever side has it.
    fn value_at_switch(&self, index: usize) -> f64 {
        let side = [index, index + 1].into_iter().find_map(|side| Some((side, self.at(side)?)));
        side.map_or(f64::NAN, |(side, signal)| if self.is_settled(side) { signal.value } else { 0.0 })
    }

    /// How far apart the peaks of two exponentials are, which decides the size of their product.
    fn distance_to(&self, other: &Track) -> Signal {
        let deviations = |exponent: f64| (2.0 * exponent.abs()).sqrt();
        let sums = self.values().filter_map(|(index, own)| Some(deviations(own) + deviations(other.at(index)?.value)));
        // The samples lie up to two deviations from a peak, which must not look like a step.
        self.derived(other.first.site, bell(sums.fold(f64::NAN, f64::min) / 4.0))
    }
}
