use async_trait::async_trait;
use dpf_db::{Row, Value, script::RowSink};
use serde::Serialize;
use specta::Type;

/// Past these, rows are counted and not kept.
const ROWS_PER_RESULT: usize = 10_000;
const RESULTS: usize = 50;
const TOTAL_BYTES: usize = 32 << 20;

/// A result set. Cells are text, so that every value stays exact.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Type)]
pub struct Grid {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Option<String>>>,
    /// More than `rows` holds when the result was capped.
    #[specta(type = u32)]
    pub total_rows: usize,
}

#[derive(Default)]
pub(super) struct Grids {
    grids: Vec<Grid>,
    started: usize,
    bytes: usize,
}

impl Grids {
    pub fn notice(&self) -> Option<String> {
        (self.started > RESULTS).then(|| format!("Only the first {RESULTS} of {} results are shown.", self.started))
    }

    pub fn into_grids(self) -> Vec<Grid> {
        self.grids
    }
}

#[async_trait]
impl RowSink for Grids {
    async fn columns(&mut self, columns: Vec<String>) -> dpf_db::Result<()> {
        self.started += 1;
        self.grids.extend((self.started <= RESULTS).then(|| Grid { columns, ..Grid::default() }));
        Ok(())
    }

    async fn row(&mut self, row: Row) -> dpf_db::Result<()> {
        let Some(grid) = self.grids.last_mut().filter(|_| self.started <= RESULTS) else { return Ok(()) };
        grid.total_rows += 1;
        if grid.rows.len() < ROWS_PER_RESULT && self.bytes < TOTAL_BYTES {
            let cells: Vec<Option<String>> = row.iter().map(Value::to_text).collect();
            self.bytes +=
                cells.iter().map(|cell| size_of_val(cell) + cell.as_ref().map_or(0, String::len)).sum::<usize>();
            grid.rows.push(cells);
        }
        Ok(())
    }
}
