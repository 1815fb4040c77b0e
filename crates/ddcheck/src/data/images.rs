//! Labelled images in the files of MNIST or Fashion-MNIST, pooled and standardised.

use std::io::BufReader;
use std::path::{Path, PathBuf};

use ddcheck_linalg::{Matrix, sum_of_squares};
use ddcheck_table::Idx;
use ddcheck_verdict::count;

use super::Arrays;
use crate::stoppable::StoppableFile;

/// Where Debian's `dataset-fashion-mnist` installs its files.
const DEFAULT_FOLDER: &str = "/usr/share/datasets/fashion-mnist";
const FOLDER_VARIABLE: &str = "DDCHECK_IMAGES";

fn open(folder: &Path, stem: &str, dimensions: usize) -> Result<Idx, String> {
    let names = ["-", "."]
        .into_iter()
        .flat_map(|link| ["", ".gz"].map(|end| format!("{stem}{link}idx{dimensions}-ubyte{end}")));
    let path = names.map(|name| folder.join(name)).find(|path| path.is_file()).ok_or_else(|| {
        format!(
            "this claim needs images, and {} has no {stem}-idx{dimensions}-ubyte or .gz. Install Debian's \
             dataset-fashion-mnist, or put the four IDX files of Fashion-MNIST or MNIST in a folder, and name that \
             with --images or {FOLDER_VARIABLE}",
            folder.display()
        )
    })?;
    let unreadable = |cause: &dyn std::fmt::Display| format!("cannot read {}: {cause}", path.display());
    let file = StoppableFile::open(&path).map_err(|error| unreadable(&error))?;
    let idx = Idx::read(BufReader::new(file)).map_err(|error| unreadable(&error))?;
    if idx.shape.len() == dimensions {
        Ok(idx)
    } else {
        Err(unreadable(&format!("it has {} indices", idx.shape.len())))
    }
}

/// One row per image, with the sum of each `pool` × `pool` square of pixels; and the classes.
fn part(folder: &Path, prefix: &str, pool: usize) -> Result<(Matrix, Vec<u8>), String> {
    let (images, labels) =
        (open(folder, &format!("{prefix}-images"), 3)?, open(folder, &format!("{prefix}-labels"), 1)?);
    let [number, height, width] = [0, 1, 2].map(|index| images.shape[index]);
    if labels.bytes.len() != number {
        return Err(format!("the `{prefix}` files hold {number} images but {} labels", labels.bytes.len()));
    }
    if height % pool != 0 || width % pool != 0 {
        return Err(format!("`pool` is {pool}, which does not divide images of {height} × {width} pixels"));
    }
    let mut pooled = Matrix::zeros(height * width / (pool * pool), number);
    for (image, pixels) in images.bytes.chunks_exact(height * width).enumerate() {
        for (sums, lines) in
            pooled.column_mut(image).chunks_exact_mut(width / pool).zip(pixels.chunks_exact(pool * width))
        {
            for line in lines.chunks_exact(width) {
                let squares =
                    line.chunks_exact(pool).map(|square| square.iter().map(|&pixel| u32::from(pixel)).sum::<u32>());
                sums.iter_mut().zip(squares).for_each(|(sum, square)| *sum += f64::from(square));
            }
        }
    }
    Ok((Matrix::from_view(pooled.view().transpose()), labels.bytes))
}

pub(super) fn read(folder: Option<PathBuf>, pool: usize) -> Result<Arrays, String> {
    let folder = folder.or(std::env::var_os(FOLDER_VARIABLE).map(PathBuf::from)).unwrap_or(DEFAULT_FOLDER.into());
    let ((mut train, train_classes), (mut test, test_classes)) =
        (part(&folder, "train", pool)?, part(&folder, "t10k", pool)?);
    if train.columns() != test.columns() {
        return Err("the training and test images differ in size".into());
    }
    for pixel in 0..train.columns() {
        let mean = train.column(pixel).iter().sum::<f64>() / train.rows() as f64;
        train.column_mut(pixel).iter_mut().chain(test.column_mut(pixel)).for_each(|value| *value -= mean);
    }
    let deviation = (sum_of_squares(train.entries()) / train.entries().len() as f64).sqrt();
    let classes = train_classes.iter().chain(&test_classes).fold(0, |most, &class| usize::from(class).max(most)) + 1;
    let one_hot = |labels: &[u8]| {
        Matrix::from_fn(labels.len(), classes, |row, class| f64::from(usize::from(labels[row]) == class))
    };
    let note = format!(
        "The data are {} training and {} test images in {classes} classes, averaged over squares of {pool} × {pool} \
         pixels, centred per pixel and divided by one standard deviation.",
        count(train.rows() as u64),
        count(test.rows() as u64),
    );
    let [train, test] = [train, test].map(|images| images.map(|value| value / deviation));
    let values = [("X", train), ("y", one_hot(&train_classes)), ("X_test", test), ("y_test", one_hot(&test_classes))];
    Ok(Arrays { values: values.map(|(name, array)| (name, array.into())).into(), notes: vec![note] })
}
