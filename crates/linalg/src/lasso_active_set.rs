//! The lasso at any penalty, in finitely many steps.
//!
//! The active columns are kept independent, as A = QR. With their signs s fixed, the minimiser is
//! R⁻¹(Qᵀy − λR⁻ᵀs), and its residual is (y − QQᵀy) + λQR⁻ᵀs. That form subtracts no fit from the
//! labels, so the optimality conditions keep their digits however small λ is. Each step adds the
//! column that violates them most, or drops one whose coefficient reaches zero, and lowers the objective.

use crate::{Matrix, dot, sum_of_squares};

/// A column's condition is violated when its pull exceeds the penalty by this share.
const SLACK: f64 = 1e-10;
/// What is left of a vector after projection is round-off below this share of its norm.
const ROUND_OFF: f64 = 1e-14;
/// The penalty falls by this factor at a time, which keeps wrong columns from entering.
const DESCENT: f64 = 0.25;

struct Member {
    column: usize,
    sign: f64,
    coefficient: f64,
}

pub(crate) struct ActiveSet<'a> {
    x: &'a Matrix,
    y: &'a [f64],
    norms: Vec<f64>,
    members: Vec<Member>,
    /// The columns of Q.
    basis: Vec<Vec<f64>>,
    /// The columns of R, each down to the diagonal.
    triangle: Vec<Vec<f64>>,
}

fn add_scaled(sum: &mut [f64], factor: f64, term: &[f64]) {
    sum.iter_mut().zip(term).for_each(|(entry, term)| *entry += factor * term);
}

fn norm(vector: &[f64]) -> f64 {
    sum_of_squares(vector).sqrt()
}

impl<'a> ActiveSet<'a> {
    /// `energies` are the squared norms of the columns.
    pub fn new(x: &'a Matrix, y: &'a [f64], energies: &[f64]) -> Self {
        let norms = energies.iter().map(|energy| energy.sqrt()).collect();
        Self { x, y, norms, members: Vec::new(), basis: Vec::new(), triangle: Vec::new() }
    }

    /// Comes down from `steepest`, the penalty at which b = 0.
    pub fn solve(mut self, steepest: f64, penalty: f64, may_work: &mut dyn FnMut(f64) -> bool) -> Option<Vec<f64>> {
        let mut level = (DESCENT * steepest).max(penalty);
        // The objective falls at every step, so only round-off could make it cycle.
        for _ in 0..2000 + 100 * self.x.rows().min(self.x.columns()) {
            let passes = self.x.columns() + 10 * self.members.len();
            may_work(passes as f64 * (10.0 + 0.2 * self.x.rows() as f64)).then_some(())?;
            let Some(residual) = self.advance(level) else { continue };
            match self.worst_violator(&residual, level) {
                Some((column, sign)) => self.admit(column, sign)?,
                None if level > penalty => level = (DESCENT * level).max(penalty),
                None => return self.certified(penalty),
            }
        }
        None
    }

    /// The coordinates of a vector in the basis, and the rest of it, which is zero if it is round-off.
    fn project(&self, vector: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let mut coordinates = vec![0.0; self.basis.len()];
        let mut rest = vector.to_vec();
        // A second pass removes the round-off of the first.
        for _ in 0..2 {
            for (coordinate, direction) in coordinates.iter_mut().zip(&self.basis) {
                let overlap = dot(direction, &rest);
                add_scaled(&mut rest, -overlap, direction);
                *coordinate += overlap;
            }
        }
        if norm(&rest) <= ROUND_OFF * norm(vector) {
            rest.fill(0.0);
        }
        (coordinates, rest)
    }

    /// R⁻¹v.
    fn back_substitute(&self, mut vector: Vec<f64>) -> Vec<f64> {
        for (index, column) in self.triangle.iter().enumerate().rev() {
            let solved = vector[index] / column[index];
            add_scaled(&mut vector[..index], -solved, column);
            vector[index] = solved;
        }
        vector
    }

    /// Moves towards the minimiser with the present signs. Gives its residual, unless a member drops on the way.
    fn advance(&mut self, penalty: f64) -> Option<Vec<f64>> {
        let mut shrinkage: Vec<f64> = Vec::with_capacity(self.members.len());
        for (index, (member, column)) in self.members.iter().zip(&self.triangle).enumerate() {
            shrinkage.push((penalty * member.sign - dot(&column[..index], &shrinkage)) / column[index]);
        }
        let (coordinates, mut residual) = self.project(self.y);
        // A coefficient that is zero in an exact fit gets its sign from the shrinkage, not from round-off.
        let mut target = self.back_substitute(coordinates);
        let noise = ROUND_OFF * norm(self.y);
        for (coefficient, member) in target.iter_mut().zip(&self.members) {
            if coefficient.abs() * self.norms[member.column] <= noise {
                *coefficient = 0.0;
            }
        }
        add_scaled(&mut target, -1.0, &self.back_substitute(shrinkage.clone()));

        let direction: Vec<f64> = target.iter().zip(&self.members).map(|(goal, now)| goal - now.coefficient).collect();
        let crosses = |index: &usize| target[*index] * self.members[*index].sign < 0.0;
        if let Some((index, step)) = self.first_to_vanish(&direction, (0..target.len()).filter(crosses)) {
            self.step_and_drop(&direction, step, index);
            return None;
        }
        self.members.iter_mut().zip(target).for_each(|(member, goal)| member.coefficient = goal);
        shrinkage.iter().zip(&self.basis).for_each(|(&weight, direction)| add_scaled(&mut residual, weight, direction));
        Some(residual)
    }

    /// Of the `shrinking` members, the first to reach zero along `direction`, and the step that takes.
    fn first_to_vanish(&self, direction: &[f64], shrinking: impl Iterator<Item = usize>) -> Option<(usize, f64)> {
        let step = |index: usize| (index, (self.members[index].coefficient / direction[index]).abs());
        shrinking.map(step).min_by(|a, b| a.1.total_cmp(&b.1))
    }

    fn step_and_drop(&mut self, direction: &[f64], step: f64, dropped: usize) {
        for (member, change) in self.members.iter_mut().zip(direction) {
            member.coefficient = (member.sign * (member.coefficient + step * change)).max(0.0) * member.sign;
        }
        self.members.remove(dropped);
        self.triangle.remove(dropped);
        // Givens rotations clear the entries that now lie below the diagonal.
        for index in dropped..self.triangle.len() {
            let length = self.triangle[index][index].hypot(self.triangle[index][index + 1]);
            let (cosine, sine) = (self.triangle[index][index] / length, self.triangle[index][index + 1] / length);
            let rotated = |upper: f64, lower: f64| (cosine * upper + sine * lower, cosine * lower - sine * upper);
            for column in &mut self.triangle[index..] {
                (column[index], column[index + 1]) = rotated(column[index], column[index + 1]);
            }
            self.triangle[index].pop();
            let (earlier, later) = self.basis.split_at_mut(index + 1);
            for (upper, lower) in earlier[index].iter_mut().zip(&mut later[0]) {
                (*upper, *lower) = rotated(*upper, *lower);
            }
        }
        self.basis.pop();
    }

    /// The column whose pull most exceeds the penalty, with the sign of that pull.
    fn worst_violator(&self, residual: &[f64], penalty: f64) -> Option<(usize, f64)> {
        let mut pulls: Vec<f64> = (0..self.x.columns()).map(|column| dot(self.x.column(column), residual)).collect();
        self.members.iter().for_each(|member| pulls[member.column] = 0.0);
        let noise = ROUND_OFF * norm(residual);
        let excess = |column: usize| (pulls[column].abs() - penalty * (1.0 + SLACK)) / self.norms[column];
        let violators = (0..pulls.len()).filter(|&column| excess(column) > noise);
        violators.max_by(|&a, &b| excess(a).total_cmp(&excess(b))).map(|column| (column, pulls[column].signum()))
    }

    fn admit(&mut self, column: usize, sign: f64) -> Option<()> {
        let mut size = 0.0;
        loop {
            let (mut coordinates, mut rest) = self.project(self.x.column(column));
            let length = norm(&rest);
            if length > 0.0 {
                rest.iter_mut().for_each(|entry| *entry /= length);
                coordinates.push(length);
                self.basis.push(rest);
                self.triangle.push(coordinates);
                self.members.push(Member { column, sign, coefficient: sign * size });
                return Some(());
            }
            // The members span this column. It takes over their fit at a lower penalty, until one of them leaves.
            let direction: Vec<f64> = self.back_substitute(coordinates).iter().map(|weight| -sign * weight).collect();
            let shrinks = |index: &usize| {
                let member = &self.members[*index];
                -member.sign * direction[*index] * self.norms[member.column] > ROUND_OFF * self.norms[column]
            };
            let (index, step) = self.first_to_vanish(&direction, (0..direction.len()).filter(shrinks))?;
            self.step_and_drop(&direction, step, index);
            size += step;
        }
    }

    /// The coefficients, if a residual computed afresh from X meets the conditions up to its round-off.
    fn certified(&self, penalty: f64) -> Option<Vec<f64>> {
        let mut b = vec![0.0; self.x.columns()];
        let mut residual = self.y.to_vec();
        let mut size = norm(self.y);
        for &Member { column, coefficient, .. } in &self.members {
            b[column] = coefficient;
            add_scaled(&mut residual, -coefficient, self.x.column(column));
            size += coefficient.abs() * self.norms[column];
        }
        let is_optimal = |column: usize| {
            let pull = dot(self.x.column(column), &residual);
            let excess =
                if b[column] == 0.0 { pull.abs() - penalty } else { (pull - penalty.copysign(b[column])).abs() };
            excess <= 10.0 * (SLACK * penalty + ROUND_OFF * size * self.norms[column])
        };
        (0..b.len()).all(is_optimal).then_some(b)
    }
}
