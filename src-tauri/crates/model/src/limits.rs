//! Limits on definitions. Each is far above real use and is listed in `docs/definitions.md`.

pub const NAME_CHARACTERS: usize = 128;
pub const ADDRESS_CHARACTERS: usize = 254;
pub const STEPS_PER_PROCESS: usize = 10_000;
pub const PARALLEL_STEPS: u32 = 64;
pub const RETRIES: u32 = 100;
pub const PROCESS_NESTING: usize = 16;
pub const SQL_BYTES: usize = 4 << 20;
pub const TEMPLATE_BYTES: usize = 64 << 10;
pub const DEFINITION_FILE_BYTES: u64 = 64 << 20;
pub const WATCHED_TABLES: usize = 20;
