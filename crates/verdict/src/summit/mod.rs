//! Peaks and poles. No single check decides one: several probes do, together.

mod peak;
mod pole;

use crate::track::{Phase, Track};
use crate::{Interval, Reason, Verdict};
pub use peak::{Comparison, Peak};
pub use pole::{Place, Pole};

/// After this many looks without a verdict, the first probes are joined by the others.
const LOOKS_ALONE: u32 = 4;
/// A bracket is narrowed for this many nominal nanoseconds…
const NARROWING_WORK: f64 = 5e9;
/// …or this many times the work that the first one took.
const NARROWING_MULTIPLE: f64 = 8.0;

/// A claimed peak or pole, as probes.
#[derive(Debug, Clone)]
pub enum Summit {
    /// A local maximum.
    Peak(Peak),
    /// A place at which a median diverges as sizes grow.
    Pole(Pole),
}

/// A probe on which a finding rests.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Witness {
    /// Its position among the claim's checks.
    pub check: usize,
    /// Whether its two places are to be read the other way round.
    pub is_reversed: bool,
}

/// What was shown of a peak or pole.
#[derive(Debug, Clone, PartialEq)]
pub enum Shown {
    /// A peak lies strictly between these places.
    PeakBetween(Interval),
    /// No peak lies among places that span this range.
    NoPeak(Interval),
    /// The value is higher at this distant place than anywhere near the peak.
    HigherAt(f64),
    /// The median diverges at one place, and settles at the ends of a range around it.
    PoleAt(f64, Interval),
    /// The median settles throughout this range.
    NoPole(Interval),
    /// Nothing, for this reason.
    Nothing(Reason),
}

/// The conclusion about one peak or pole.
#[derive(Debug, Clone)]
pub struct Finding {
    /// What was shown.
    pub shown: Shown,
    /// The probes that show it.
    pub witnesses: Vec<Witness>,
}

impl Finding {
    /// The verdict on the peak or pole.
    pub fn verdict(&self) -> Verdict {
        match self.shown {
            Shown::PeakBetween(_) | Shown::PoleAt(..) => Verdict::Confirmed,
            Shown::NoPeak(_) | Shown::HigherAt(_) | Shown::NoPole(_) => Verdict::Refuted,
            Shown::Nothing(_) => Verdict::Inconclusive,
        }
    }

    /// No verdict. The reason is that of the first probe that is undecided, if there is one.
    fn undecided(tracks: &[Track], needed: Vec<usize>, shown: Vec<usize>, otherwise: Reason) -> Self {
        let reason = needed.into_iter().find_map(|check| tracks[check].outcome.reason.clone());
        let witnesses = shown.into_iter().map(|check| Witness { check, is_reversed: false }).collect();
        Self { shown: Shown::Nothing(reason.unwrap_or(otherwise)), witnesses }
    }
}

impl Summit {
    pub(crate) fn finding(&self, tracks: &[Track]) -> Finding {
        match self {
            Summit::Peak(peak) => peak.finding(tracks),
            Summit::Pole(pole) => pole.finding(tracks),
        }
    }

    /// The probes that run first, which are all that a true and plain claim needs.
    pub fn first_probes(&self) -> Vec<usize> {
        match self {
            Summit::Peak(peak) => peak.first_probes(),
            Summit::Pole(pole) => pole.first_probes(),
        }
    }
}

/// Whether a probe has had its chance to settle the matter without the others.
fn has_had_its_turn(track: &Track) -> bool {
    !track.is_open() || track.looks >= LOOKS_ALONE
}

/// The search for one summit, from round to round.
pub(crate) struct Search<'a> {
    summit: &'a Summit,
    /// The work that was spent when the summit was first confirmed.
    first_success: Option<f64>,
}

impl<'a> Search<'a> {
    pub fn new(summit: &'a Summit) -> Self {
        Self { summit, first_success: None }
    }

    pub fn is_refuted(&self, tracks: &[Track]) -> bool {
        self.summit.finding(tracks).verdict() == Verdict::Refuted
    }

    /// The probes that should take part in the next round.
    pub fn wanted(&mut self, tracks: &[Track], spent: f64) -> Vec<usize> {
        if self.summit.finding(tracks).verdict() == Verdict::Confirmed {
            let first_success = *self.first_success.get_or_insert(spent);
            if spent > NARROWING_WORK.max(NARROWING_MULTIPLE * first_success) {
                return Vec::new();
            }
        }
        let mut wanted = match self.summit {
            Summit::Peak(peak) => peak.wanted(tracks),
            Summit::Pole(pole) => pole.wanted(tracks),
        };
        wanted.retain(|&check| tracks[check].phase != Phase::Ended);
        wanted
    }
}
