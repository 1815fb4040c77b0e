//! A cluster expansion on periodic chains of ±1 spins.

use ddcheck_linalg::Matrix;

const LONGEST_PERIOD: usize = 8;
const MOST_SITES: usize = 6;
const WIDEST_CLUSTER: usize = 8;

/// One chain per class under shift and mirror, by least period.
fn chains() -> Vec<Vec<bool>> {
    let all = (1..=LONGEST_PERIOD).flat_map(|period| (0..1_u32 << period).map(move |bits| (period, bits)));
    let chains = all.map(|(period, bits)| (0..period).map(|site| bits >> site & 1 == 1).collect::<Vec<_>>());
    let represents_class = |chain: &Vec<bool>| {
        let shifted = |shift: usize| chain.iter().cycle().skip(shift).take(chain.len()).copied().collect::<Vec<_>>();
        (1..chain.len()).all(|shift| *chain < shifted(shift))
            && (0..chain.len()).all(|shift| chain.iter().le(shifted(shift).iter().rev()))
    };
    chains.filter(represents_class).collect()
}

/// The empty cluster, then one of each mirror pair, by size, width and sites.
fn clusters() -> Vec<Vec<usize>> {
    let sites = |bits: u32| (0..=WIDEST_CLUSTER).filter(|site| bits >> site & 1 == 1).collect::<Vec<_>>();
    let mut clusters: Vec<_> = (0..2 << WIDEST_CLUSTER).filter(|bits| *bits == 0 || bits % 2 == 1).map(sites).collect();
    clusters.retain(|sites| {
        let mirrored = sites.iter().rev().map(|site| sites[sites.len() - 1] - site);
        sites.len() <= MOST_SITES && sites.iter().copied().le(mirrored)
    });
    clusters.sort_by_key(|sites| (sites.len(), sites.last().copied(), sites.clone()));
    clusters
}

/// For each chain and cluster, the product of its spins, averaged over shifts and mirroring.
pub(super) fn correlations(rows: usize, columns: usize) -> Matrix {
    let (chains, clusters) = (chains(), clusters());
    Matrix::from_fn(rows, columns, |row, column| {
        let (chain, period) = (&chains[row], chains[row].len());
        let product = |shift: usize, stride: usize| -> f64 {
            clusters[column]
                .iter()
                .map(|site| if chain[(shift + stride * site) % period] { -1.0 } else { 1.0 })
                .product()
        };
        (0..period).map(|shift| product(shift, 1) + product(shift, period - 1)).sum::<f64>() / (2 * period) as f64
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_design_has_its_known_size_and_norm() {
        assert_eq!((chains().len(), clusters().len()), (62, 130));
        assert!((ddcheck_linalg::sum_of_squares(correlations(22, 130).entries()) - 925.348889).abs() < 1e-6);
    }
}
