//! Where the values of a nested column lie among the rows of its table, as Parquet's levels in runs of equal ones.
//!
//! A column has a slot for each value, and one for each null or empty list, its own or one that it lies within.

use std::rc::Rc;

use super::columns::{Column, Stretch};

/// The definition level that is stored for slots with values, so that a column without nulls can share the runs around it.
const DEFINED: u16 = u16::MAX;

/// Consecutive slots with the same levels.
#[derive(Clone, Copy)]
pub struct Run {
    /// How many of the column and those around it are there: not null, and not an empty list.
    pub definition: u16,
    /// The depth of the list in which the slot starts a further element. It is 0 at the start of a row.
    pub repetition: u16,
    pub len: usize,
}

/// The slots of a column.
#[derive(Clone)]
pub struct Levels {
    runs: Rc<Vec<Run>>,
    /// A slot with this definition level has a value.
    pub max_definition: u16,
    pub max_repetition: u16,
}

/// Appends `run`, unless it is empty. It joins the last if their levels are equal.
#[inline(always)]
fn append(runs: &mut Vec<Run>, run: Run) {
    match runs.last_mut() {
        _ if run.len == 0 => {}
        Some(last) if last.definition == run.definition && last.repetition == run.repetition => {
            last.len += run.len;
        }
        _ => runs.push(run),
    }
}

impl Levels {
    /// The slots of so many rows, outside any column.
    pub fn of_rows(len: usize) -> Self {
        let run = Run {
            definition: DEFINED,
            repetition: 0,
            len,
        };
        Self {
            runs: Rc::new(vec![run]),
            max_definition: 0,
            max_repetition: 0,
        }
    }

    /// Whether `other` is known to be equal without a look at the runs.
    pub fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.runs, &other.runs) && self.max_definition == other.max_definition
    }

    pub fn runs(&self) -> impl Iterator<Item = Run> {
        self.runs.iter().map(|&run| Run {
            definition: run.definition.min(self.max_definition),
            ..run
        })
    }

    pub fn has_values(&self, run: &Run) -> bool {
        run.definition == self.max_definition
    }

    /// The slots of `column`, which has a row for each value of these.
    pub fn of_column(&self, column: &Column) -> Self {
        let max_definition = self.max_definition + 1;
        if column.null_count() == 0 {
            return Self {
                runs: Rc::clone(&self.runs),
                max_definition,
                ..*self
            };
        }
        let mut runs = Vec::with_capacity(self.runs.len());
        let mut stretches = column.stretches();
        let mut left = Stretch {
            values: 0,
            nulls: 0,
        };
        for mut run in self.runs() {
            if !self.has_values(&run) {
                append(&mut runs, run);
                continue;
            }
            loop {
                let values = left.values.min(run.len);
                let nulls = left.nulls.min(run.len - values);
                let of_values = Run {
                    definition: DEFINED,
                    len: values,
                    ..run
                };
                append(&mut runs, of_values);
                append(&mut runs, Run { len: nulls, ..run });
                left.values -= values;
                left.nulls -= nulls;
                run.len -= values + nulls;
                if run.len == 0 {
                    break;
                }
                let Some(next) = stretches.next() else { break };
                left = next;
            }
        }
        Self {
            runs: Rc::new(runs),
            max_definition,
            max_repetition: self.max_repetition,
        }
    }

    /// The slots of the elements of `lists`, whose own slots these are.
    pub fn of_elements(&self, lists: &Column) -> Self {
        let max_definition = self.max_definition + 1;
        let max_repetition = self.max_repetition + 1;
        let mut runs = Vec::new();
        let mut lengths = lists.lengths();
        for run in self.runs() {
            if !self.has_values(&run) {
                append(&mut runs, run);
                continue;
            }
            for length in lengths.by_ref().take(run.len) {
                let first = Run {
                    definition: if length > 0 { DEFINED } else { run.definition },
                    len: 1,
                    ..run
                };
                let further = Run {
                    definition: DEFINED,
                    repetition: max_repetition,
                    len: length.saturating_sub(1),
                };
                append(&mut runs, first);
                append(&mut runs, further);
            }
        }
        Self {
            runs: Rc::new(runs),
            max_definition,
            max_repetition,
        }
    }
}
