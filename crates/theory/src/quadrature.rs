//! Fixed quadrature rules, for integrands that are known to be smooth.

use std::num::NonZeroUsize;
use std::sync::LazyLock;

use gauss_quad::GaussLegendre;

static RULE: LazyLock<GaussLegendre> = LazyLock::new(|| GaussLegendre::new(NonZeroUsize::new(24).expect("not zero")));

/// The nodes and weights of a Gauss–Legendre rule on each of `count` equal panels.
pub(crate) fn panels(from: f64, to: f64, count: usize) -> impl Iterator<Item = (f64, f64)> {
    let half = (to - from) / (2 * count) as f64;
    (0..count).flat_map(move |panel| {
        let middle = from + (2 * panel + 1) as f64 * half;
        RULE.as_node_weight_pairs().iter().map(move |(node, weight)| (middle + half * node, half * weight))
    })
}
