use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use dpf_model::{
    Problem,
    file::{DefinitionFile, FileProblem},
    limits,
};

use super::{Change, Edit, Rejection, change};
use crate::{ApiError, Result, catalog::Catalog};

const PROBLEMS_SHOWN: usize = 50;

/// A definition file's text.
pub struct Source {
    pub name: String,
    pub text: String,
    /// What its relative paths start from.
    pub folder: PathBuf,
}

impl Source {
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let refuse = |cause: String| ApiError::invalid(format!("{name}: {cause}"));
        let mut bytes = Vec::new();
        let reading =
            File::open(path).and_then(|file| file.take(limits::DEFINITION_FILE_BYTES + 1).read_to_end(&mut bytes));
        if reading.map_err(|error| refuse(error.to_string()))? as u64 > limits::DEFINITION_FILE_BYTES {
            return Err(refuse(format!(
                "a definition file can have at most {} MB",
                limits::DEFINITION_FILE_BYTES >> 20
            )));
        }
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        if is_malformed {
            let line =
                1 + text.chars().take_while(|c| *c != char::REPLACEMENT_CHARACTER).filter(|c| *c == '\n').count();
            return Err(ApiError::invalid(format!("{name}:{line}: This is not UTF-8 text. Save the file as UTF-8")));
        }
        let full = std::path::absolute(path).map_err(|error| refuse(error.to_string()))?;
        // A checkout on Windows must not count as a change to every script.
        Ok(Self { text: text.replace("\r\n", "\n"), folder: full.parent().unwrap_or(&full).to_owned(), name })
    }
}

/// Creates or changes what the files name, all or nothing.
pub async fn apply(catalog: &Catalog, sources: &[Source], dry_run: bool) -> Result<Vec<Change>> {
    let (mut files, mut problems) = (Vec::new(), Vec::new());
    for source in sources {
        match DefinitionFile::parse(&source.name, &source.text, &source.folder) {
            Ok(file) => files.push(file),
            Err(found) => problems.extend(found),
        }
    }
    if !problems.is_empty() {
        return Err(refusal(problems.into_iter()));
    }
    let entries: Vec<_> = files.iter().flat_map(|file| file.entries.iter().map(move |entry| (file, entry))).collect();
    let edits = entries.iter().map(|(_, entry)| Edit::Put(entry.definition.clone())).collect();
    change(catalog, edits, dry_run).await.map_err(|rejection| match rejection {
        Rejection::Other(error) => error,
        Rejection::Problems(found) => refusal(found.into_iter().map(|(edit, problem)| {
            let (file, entry) = entries[edit];
            file.locate(&Problem { path: format!("{}.{}", entry.path, problem.path), ..problem })
        })),
    })
}

fn refusal(problems: impl ExactSizeIterator<Item = FileProblem>) -> ApiError {
    let more = problems.len().saturating_sub(PROBLEMS_SHOWN);
    let mut lines: Vec<String> = problems.take(PROBLEMS_SHOWN).map(|problem| problem.to_string()).collect();
    lines.extend((more > 0).then(|| format!("… and {more} more")));
    ApiError::invalid(format!("{}\nNothing was changed.", lines.join("\n")))
}
