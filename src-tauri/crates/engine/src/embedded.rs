//! The `sql` folder, built into the program.

use std::{fs, io, path::Path};

use include_dir::{Dir, include_dir};

static SQL: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/../../../sql");

/// The files directly in `folder` that end in `.extension`, in name order, each as its stem and text.
pub fn files(folder: &str, extension: &str) -> Vec<(&'static str, &'static str)> {
    let all = SQL.get_dir(folder).into_iter().flat_map(Dir::files);
    let mut found: Vec<_> = all
        .filter(|file| file.path().extension().is_some_and(|own| own == extension))
        .filter_map(|file| Some((file.path().file_stem()?.to_str()?, file.contents_utf8()?)))
        .collect();
    found.sort_unstable();
    found
}

/// Writes what is under `folder` into `destination`.
pub fn copy_folder(folder: &str, destination: &Path) -> io::Result<()> {
    let mut waiting = Vec::from_iter(SQL.get_dir(folder));
    while let Some(directory) = waiting.pop() {
        waiting.extend(directory.dirs());
        let place = destination.join(directory.path().strip_prefix(folder).unwrap_or(directory.path()));
        fs::create_dir_all(&place)?;
        for file in directory.files() {
            fs::write(place.join(file.path().file_name().unwrap_or_default()), file.contents())?;
        }
    }
    Ok(())
}
