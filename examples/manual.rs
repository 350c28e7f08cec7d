//! Runs the code in the README and the docs as tests. Paths in them start at this folder.

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => { $(#[cfg(doctest)] #[doc = include_str!($path)] mod $name {})* };
}

pages! {
    readme: "../README.md",
    analysis: "../docs/analysis.md",
    binding: "../docs/binding.md",
    clocks: "../docs/clocks.md",
    concepts: "../docs/concepts.md",
    converting: "../docs/converting.md",
    ctf2: "../docs/ctf2.md",
    damage: "../docs/damage.md",
    filtering: "../docs/filtering.md",
    importing: "../docs/importing.md",
    recording: "../docs/recording.md",
    schemas: "../docs/schemas.md",
    tables: "../docs/tables.md",
    timelines: "../docs/timelines.md",
    tracing: "../docs/tracing.md",
    generating: "../docs/generating.md",
    live: "../docs/live.md",
    reading: "../docs/reading.md",
    writing: "../docs/writing.md",
}
