//! The maximum-margin classifier, which also decides whether points are separable.
//!
//! For rows aᵢ, let u ≥ 0 minimise ‖Aᵀu‖² + (1 − Σu)². If the origin lies outside the rows' convex
//! hull, Aᵀu points along the classifier. Block pivoting guesses the rows with u > 0, and is
//! usually right. An active-set method goes on from there: it moves many rows at a time while that
//! helps, and else one, as Lawson and Hanson do, which always helps.

use crate::{Cholesky, Error, Matrix, View, apply, gram, sum_of_squares};

/// A row's constraint is violated when its slack is below minus this share of the margin.
const SLACK: f64 = 1e-9;

const PIVOT_ROUNDS: usize = 12;

/// Rows with their weights, all positive unless they come straight from [`Hull::unconstrained`].
type Support = Vec<(usize, f64)>;

struct Hull {
    /// AAᵀ + 1, for rows scaled to a mean square of 1.
    products: Matrix,
}

fn total(support: &Support) -> f64 {
    support.iter().map(|(_, weight)| weight).sum()
}

impl Hull {
    /// The best weights of any sign on these rows.
    fn unconstrained(&self, support: &Support) -> Option<Vec<f64>> {
        let (mut block, mut weights) = (Matrix::zeros(support.len(), support.len()), vec![1.0; support.len()]);
        // The factorisation reads only the lower triangle.
        for (index, &(column, _)) in support.iter().enumerate() {
            let products = self.products.column(column);
            block
                .column_mut(index)
                .iter_mut()
                .zip(support)
                .skip(index)
                .for_each(|(entry, &(row, _))| *entry = products[row]);
        }
        Cholesky::new(block)?.solve_vector(&mut weights);
        Some(weights)
    }

    /// Drops rows until the best weights are positive: every offender at once if `is_bold`, and else
    /// only the first that reaches zero on the way from the present weights.
    fn settle(&self, mut support: Support, is_bold: bool) -> Option<Support> {
        loop {
            let best = self.unconstrained(&support)?;
            let reach = |(&(_, now), &best): (&(usize, f64), &f64)| (best <= 0.0).then(|| now / (now - best));
            let blocked = support.iter().zip(&best).filter_map(reach).reduce(f64::min);
            let step = blocked.filter(|_| !is_bold).unwrap_or(1.0);
            let mut best = best.iter();
            support.retain_mut(|row| {
                let best = best.next().expect("there is one for each row");
                let stays = reach((row, best)).is_none_or(|reach| reach > step);
                row.1 += step * (best - row.1);
                stays
            });
            if blocked.is_none() {
                return Some(support);
            }
        }
    }

    /// The rows that violate their constraint, the worst first.
    fn violators(&self, support: &Support) -> Vec<usize> {
        let (mut slacks, floor) = (vec![-1.0; self.products.rows()], -SLACK * (1.0 - total(support)) - 1e-14);
        for &(row, weight) in support {
            slacks.iter_mut().zip(self.products.column(row)).for_each(|(slack, product)| *slack += weight * product);
        }
        support.iter().for_each(|&(row, _)| slacks[row] = 0.0);
        let mut rows: Vec<usize> = (0..slacks.len()).filter(|&row| slacks[row] < floor).collect();
        rows.sort_unstable_by(|&a, &b| slacks[a].total_cmp(&slacks[b]).then(a.cmp(&b)));
        rows
    }

    /// Drops the rows of negative weight and adds the violators in one step, which may cycle. It starts
    /// from the rows that point least along the mean row.
    fn guess(&self, rank: usize) -> Option<Support> {
        let size = self.products.rows();
        let mut support: Support = (0..size).map(|row| (row, self.products.column(row).iter().sum())).collect();
        support.sort_by(|a, b| a.1.total_cmp(&b.1));
        support.truncate((3 * size).div_ceil(5).min((3 * rank).div_ceil(4)));
        for _ in 0..PIVOT_ROUNDS {
            support.sort_unstable_by_key(|(row, _)| *row);
            let best = self.unconstrained(&support)?;
            support.iter_mut().zip(best).for_each(|(row, weight)| row.1 = weight);
            let (violators, before) = (self.violators(&support), support.len());
            support.retain(|(_, weight)| *weight > 0.0);
            let room = 2 * (rank - support.len()) / 3;
            if support.len() == before && (violators.is_empty() || room == 0) {
                return Some(support);
            }
            support.extend(violators.into_iter().take(room).map(|row| (row, 0.0)));
        }
        support.sort_unstable_by_key(|(row, _)| *row);
        self.settle(support, true)
    }

    /// At most `rank` rows are independent. Each round raises Σu, so none repeats.
    fn support(&self, rank: usize) -> Support {
        let (mut support, mut stride) = (self.guess(rank).unwrap_or_default(), usize::MAX);
        loop {
            let (violators, room) = (self.violators(&support), rank - support.len());
            let count = stride.min(violators.len()).min(if self.products.rows() <= rank {
                room
            } else {
                (2 * room).div_ceil(3)
            });
            if count == 0 {
                return support;
            }
            let mut larger: Support =
                support.iter().copied().chain(violators[..count].iter().map(|&row| (row, 0.0))).collect();
            larger.sort_unstable_by_key(|(row, _)| *row);
            match self.settle(larger, count > 1).filter(|next| total(next) > total(&support)) {
                Some(next) => (support, stride) = (next, 2 * count),
                None => stride = count / 2,
            }
        }
    }
}

/// The shortest w with `rows · w ≥ 1`, or `None` if there is none. A margin below about 1e-7 of the
/// rows' length counts as none.
pub fn max_margin(rows: View) -> Result<Option<Vec<f64>>, Error> {
    let products = gram(rows.transpose());
    let mean_square = products.diagonal().sum::<f64>() / rows.nrows() as f64;
    if !mean_square.is_finite() {
        return Err(Error::NotFinite);
    }
    // A row of zeros can never be satisfied.
    let unit = mean_square.max(f64::MIN_POSITIVE).recip();
    let hull = Hull { products: products.map(|product| unit * product + 1.0) };
    let mut weights = vec![0.0; rows.nrows()];
    hull.support(rows.ncols() + 1).into_iter().for_each(|(row, weight)| weights[row] = weight);
    let direction = apply(rows.transpose(), &weights);
    let least = apply(rows, &direction).into_iter().fold(f64::INFINITY, f64::min);
    let is_separated = least > 0.0 && unit * sum_of_squares(&direction) > 1e-14;
    Ok(is_separated.then(|| direction.into_iter().map(|entry| entry / least).collect()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::least_squares;
    use crate::matrix::irregular_vector;

    /// The optimum is a combination of the rows on its margin with no negative weight.
    #[test]
    fn the_classifier_meets_the_conditions_of_optimality() {
        let mut separable = 0;
        for (count, features) in (1..60).flat_map(|count| [1, 2, 7, 20, 30, 90].map(|features| (count, features))) {
            let rows =
                Matrix::new(count, features, irregular_vector(count * features)).map(|entry| (entry / 1e3).sin());
            let Some(weights) = max_margin(rows.view()).unwrap() else {
                assert!(count > features);
                continue;
            };
            let margins = apply(rows.view(), &weights);
            let support: Vec<usize> = (0..count).filter(|&row| margins[row] < 1.0 + 1e-6).collect();
            let basis = Matrix::from_fn(features, support.len(), |feature, index| rows[(support[index], feature)]);
            let weights = Matrix::from_column(weights);
            let duals = least_squares(basis.view(), weights.view()).unwrap().matrix;
            assert!(
                margins.iter().all(|margin| *margin > 1.0 - 1e-9) && duals.entries().iter().all(|dual| *dual > -1e-9)
            );
            assert!(
                (duals.entries().iter().sum::<f64>() / weights.inner(&weights) - 1.0).abs() < 1e-6,
                "{count} × {features}"
            );
            separable += 1;
        }
        assert!(separable > 150);
    }

    #[test]
    fn repeated_opposite_and_zero_rows_are_no_trouble() {
        let solve =
            |entries: &[f64]| max_margin(Matrix::new(2, entries.len() / 2, entries.into()).view().transpose()).unwrap();
        let weights = solve(&[1.0, 0.0, 1.0, 0.0, 0.0, 2.0, 2.0, 2.0, 0.0, 2.0]).unwrap();
        assert!((weights[0] - 1.0).abs() + (weights[1] - 0.5).abs() < 1e-12);
        assert_eq!(
            [solve(&[1.0, 0.0, -1.0, 0.0, 0.0, 1.0]), solve(&[0.0, 0.0, 1.0, 1.0]), solve(&[0.0, 0.0])],
            [None, None, None]
        );
    }
}
