//! A symmetric matrix in tiles, which gains outer products.

use crate::tile::{SIDE, Tile};

/// A matrix one tile wide, from top to bottom.
pub(crate) type Panel = Vec<Tile>;

/// A matrix of this many tiles a side fills about 1 MB of cache.
const CACHED_SIZE: usize = 32;

/// The sum of `lower` and the outer products of `pending`.
#[derive(Debug)]
pub(crate) struct Tiled {
    /// The tiles on and below the diagonal, row by row.
    lower: Vec<Tile>,
    /// Several are added in one pass, so that a matrix larger than the cache is read less often.
    pending: Vec<Panel>,
    size: usize,
}

fn place(row: usize, column: usize) -> usize {
    row * (row + 1) / 2 + column
}

impl Tiled {
    /// Zeros, in enough tiles for this many rows.
    pub fn zeros(rows: usize) -> Self {
        let size = rows.div_ceil(SIDE);
        Self { lower: vec![Tile::ZERO; place(size, 0)], pending: Vec::new(), size }
    }

    /// The tiles in a panel.
    pub fn size(&self) -> usize {
        self.size
    }

    /// The panels in one pass. Each costs the later ones some work, which only a large matrix repays.
    pub fn depth(&self) -> usize {
        self.size.div_ceil(CACHED_SIZE)
    }

    pub fn pending(&self) -> &[Panel] {
        &self.pending
    }

    /// Adds `panel · panelᵀ`.
    pub fn add_outer(&mut self, panel: Panel) {
        if self.pending.len() == self.depth() {
            self.settle();
        }
        self.pending.push(panel);
    }

    fn settle(&mut self) {
        for i in 0..self.size {
            let row = &mut self.lower[place(i, 0)..=place(i, i)];
            for panel in &self.pending {
                row.iter_mut().zip(panel).for_each(|(tile, right)| tile.add_outer(&panel[i], right));
            }
        }
        self.pending.clear();
    }

    pub fn negate(&mut self) {
        self.settle();
        self.lower.iter_mut().for_each(Tile::negate);
    }

    /// Returns a column of tiles, and leaves zeros in it and in its row.
    pub fn take_column(&mut self, k: usize) -> Panel {
        let mut column: Panel =
            (0..self.size).map(|i| std::mem::replace(&mut self.lower[place(i.max(k), i.min(k))], Tile::ZERO)).collect();
        column[..k].iter_mut().for_each(Tile::transpose);
        for panel in &mut self.pending {
            column.iter_mut().zip(&*panel).for_each(|(tile, left)| tile.add_outer(left, &panel[k]));
            panel[k] = Tile::ZERO;
        }
        column
    }

    /// Each of `rows`, which is a matrix one tile high, times this one.
    pub fn multiply(&mut self, rows: &[Panel]) -> Vec<Panel> {
        self.settle();
        let mut products = vec![vec![Tile::ZERO; self.size]; rows.len()];
        for i in 0..self.size {
            for (product, row) in products.iter_mut().zip(rows) {
                for (j, tile) in self.lower[place(i, 0)..place(i, i)].iter().enumerate() {
                    product[j].add_product(&row[i], tile);
                    product[i].add_outer(&row[j], tile);
                }
                product[i].add_product(&row[i], &self.lower[place(i, i)]);
            }
        }
        products
    }
}
