//! Sorts checks into series, and gives each a colour and a shape.

use ddcheck_verdict::record::{CheckRecord, ClaimRecord, Flag, Point, Reading};

use super::layout::text_width;
use super::{Series, Shape};

/// The palette of Okabe and Ito, which readers with any common colour blindness can tell apart.
const COLOURS: [[u8; 3]; 7] =
    [[0, 114, 178], [213, 94, 0], [0, 158, 115], [204, 121, 167], [230, 159, 0], [86, 180, 233], [128, 128, 128]];
const SHAPES: [Shape; 4] = [Shape::Circle, Shape::Square, Shape::Diamond, Shape::Pentagon];
const LABEL_ROOM: f64 = 108.0;
pub(super) const MOST_LABELLED: usize = COLOURS.len();

/// The values that a swept name takes where it is not on the horizontal axis, ascending.
pub(crate) fn slider_values(claim: &ClaimRecord, name: &str) -> Vec<f64> {
    let checks = claim.checks.iter().map(|check| (check.statement, &check.point));
    let places = checks.chain(claim.readings.iter().map(|reading| (reading.statement, &reading.point)));
    let aside = places.filter(|(statement, _)| claim.statements[*statement].along.as_deref() != Some(name));
    let mut values: Vec<f64> = aside.filter_map(|(_, point)| point.get(name).copied()).collect();
    values.sort_by(f64::total_cmp);
    values.dedup();
    values
}

/// Some statements that share a block, with their checks.
pub(super) struct Group<'a> {
    pub claim: &'a ClaimRecord,
    pub statements: Vec<usize>,
    /// The name of the quantity, where a block has several, and the other swept names.
    keys: Vec<(Option<String>, Point)>,
    pub checks: Vec<(usize, &'a CheckRecord)>,
    pub readings: Vec<(usize, &'a Reading)>,
}

impl<'a> Group<'a> {
    pub fn new(claim: &'a ClaimRecord, statements: Vec<usize>) -> Self {
        let mut group = Self { claim, statements, keys: Vec::new(), checks: Vec::new(), readings: Vec::new() };
        group.checks = claim
            .checks
            .iter()
            .filter_map(|check| Some((group.admit(check.statement, &check.point)?, check)))
            .collect();
        group.readings = claim
            .readings
            .iter()
            .filter_map(|reading| Some((group.admit(reading.statement, &reading.point)?, reading)))
            .collect();
        group
    }

    /// The series of a point, which may be a new one, if its statement belongs here.
    fn admit(&mut self, statement: usize, point: &Point) -> Option<usize> {
        self.statements.contains(&statement).then(|| {
            self.series_of(statement, point).unwrap_or_else(|| {
                self.keys.push(self.key(statement, point));
                self.keys.len() - 1
            })
        })
    }

    pub fn along(&self) -> Option<&'a str> {
        self.claim.statements[self.statements[0]].along.as_deref()
    }

    pub fn name(&self, statement: usize) -> String {
        let statement = &self.claim.statements[statement];
        let quantity = if statement.quantity.chars().all(|c| c.is_alphanumeric() || c == '_') {
            statement.quantity.replace('_', " ")
        } else {
            statement.quantity.replace(" * ", "·").replace('-', "−")
        };
        match statement.statistic.as_str() {
            "mean" => quantity,
            "median" => format!("median {quantity}"),
            statistic => format!("{statistic} of {quantity}"),
        }
    }

    /// The name of the quantity, if the block has only one and it fits beside an axis.
    pub fn sole_name(&self) -> Option<String> {
        let name = self.name(self.statements[0]);
        (text_width(&name) <= LABEL_ROOM && self.statements.iter().all(|&statement| self.name(statement) == name))
            .then_some(name)
    }

    fn key(&self, statement: usize, point: &Point) -> (Option<String>, Point) {
        let mut others = point.clone();
        others.retain(|name, _| Some(name.as_str()) != self.along() && self.claim.swept.contains(name));
        (self.sole_name().is_none().then(|| self.name(statement)), others)
    }

    pub fn series_of(&self, statement: usize, point: &Point) -> Option<usize> {
        let key = self.key(statement, point);
        self.keys.iter().position(|known| *known == key)
    }

    /// One series for each check, in the colour of its line of the sweep if there are several, and shaped by its course.
    pub fn series_by_place(&self) -> Vec<Series> {
        let lines = self.series();
        let of_check = |(index, &(line, check)): (usize, &(usize, &CheckRecord))| Series {
            label: self.claim.describe(&check.point),
            colour: if lines.len() == 1 { COLOURS[index % COLOURS.len()] } else { lines[line].colour },
            shape: if check.is(Flag::Diverges) { Shape::Circle } else { Shape::Square },
            fixes: lines[line].fixes.clone(),
        };
        self.checks.iter().enumerate().map(of_check).collect()
    }

    pub fn series(&self) -> Vec<Series> {
        let values: Vec<Vec<f64>> = self.claim.swept.iter().map(|name| slider_values(self.claim, name)).collect();
        let series = |(index, (name, others)): (usize, &(Option<String>, Point))| {
            let words = name.iter().cloned().chain((!others.is_empty()).then(|| self.claim.describe(others)));
            let position = |(slider, name): (usize, &String)| {
                Some((slider, values[slider].iter().position(|value| Some(value) == others.get(name))?))
            };
            // Too many for a palette: a ramp from blue to vermilion shows their order instead.
            let share = index as f64 / (self.keys.len() - 1).max(1) as f64;
            let blend = |channel: usize| {
                (f64::from(COLOURS[0][channel]) * (1.0 - share) + f64::from(COLOURS[1][channel]) * share) as u8
            };
            let fixes: Vec<(usize, usize)> = self.claim.swept.iter().enumerate().filter_map(position).collect();
            // One value of a name looks the same in every block, whichever others a block has.
            let index = match fixes[..] {
                [(slider, value)] if name.is_none() && values[slider].len() <= MOST_LABELLED => value,
                _ => index,
            };
            Series {
                label: words.collect::<Vec<_>>().join(", "),
                colour: if self.keys.len() <= MOST_LABELLED { COLOURS[index] } else { std::array::from_fn(blend) },
                shape: SHAPES[index % SHAPES.len()],
                fixes,
            }
        };
        self.keys.iter().enumerate().map(series).collect()
    }
}
