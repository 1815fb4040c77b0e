//! One draw of the widest random features serves every narrower model.

use ddcheck_linalg::{Matrix, add_gram, add_product, add_symmetric_part, times_upper};

use super::dual::{Dual, Labels};
use super::examples::{Examples, Moments};

/// The sums over the first `width` features, each scaled as in the widest model.
pub(super) struct Widening<'a> {
    widest: &'a Examples,
    width: usize,
    kernel: Matrix,
    test: Matrix,
    overlaps: Matrix,
}

impl<'a> Widening<'a> {
    pub fn new(widest: &'a Examples) -> Self {
        let samples = widest.features.rows();
        let [kernel, test, overlaps] =
            [samples, samples, widest.labels.columns()].map(|columns| Matrix::zeros(samples, columns));
        Self { widest, width: 0, kernel, test, overlaps }
    }

    /// Adds the features up to `width`.
    pub fn extend(&mut self, width: usize) {
        let Moments::Full(moments) = &self.widest.moments else { unreachable!("random features are correlated") };
        let (from, count) = (self.width, width - self.width);
        self.width = width;
        let (features, moments) = (self.widest.features.view(), moments.view());
        let added = features.subcols(from, count);
        add_gram(&mut self.kernel, added.transpose(), 1.0);
        add_product(&mut self.overlaps, added, self.widest.overlaps.view().subrows(from, count));
        // ΦUΦᵀ is the symmetric part of 2·ΦVΦᵀ, where V is U's upper triangle with half its diagonal.
        let mut own = Matrix::from_view(moments.submatrix(from, from, count, count));
        (0..count).for_each(|index| own[(index, index)] *= 0.5);
        let mut half = times_upper(added, own.view());
        add_product(&mut half, features.subcols(0, from), moments.submatrix(0, from, from, count));
        add_symmetric_part(&mut self.test, half.view(), added.transpose(), 2.0);
    }

    pub fn dual(&self) -> Dual {
        let factor = self.widest.features.columns() as f64 / self.width as f64;
        let scaled = |matrix: &Matrix, factor: f64| matrix.clone().map(|entry| factor * entry);
        Dual {
            kernel: scaled(&self.kernel, factor),
            test: scaled(&self.test, factor * factor),
            labels: Labels::Factors([self.widest.labels.clone(), scaled(&self.overlaps, factor)]),
            energy: self.widest.energy,
            blur: 0.0,
        }
    }
}
