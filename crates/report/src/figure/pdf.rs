//! Converts a figure's SVG to PDF, with its own font so that every machine gives the same file.

use std::sync::{Arc, LazyLock};

use svg2pdf::usvg::{Options, Tree, fontdb};

static FONTS: LazyLock<Arc<fontdb::Database>> = LazyLock::new(|| {
    let mut fonts = fontdb::Database::new();
    fonts.load_font_source(fontdb::Source::Binary(Arc::new(dejavu::sans::regular())));
    Arc::new(fonts)
});

pub(crate) fn pdf(svg: &str) -> Result<Vec<u8>, String> {
    // At 72 dots per inch on both sides, a point stays a point.
    let tree = Tree::from_str(svg, &Options { fontdb: FONTS.clone(), dpi: 72.0, ..Options::default() })
        .map_err(|error| error.to_string())?;
    svg2pdf::to_pdf(&tree, Default::default(), Default::default()).map_err(|error| error.to_string())
}
