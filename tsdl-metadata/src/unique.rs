//! Handing out names that differ from each other.

use std::collections::HashMap;

/// The names that are in use in one namespace, such as a Rust module, a table or a folder.
///
/// ```
/// let mut names = tsdl_metadata::UniqueNames::ignoring_case(&["time"]);
/// assert_eq!(names.claim("Time"), "Time_2");
/// assert_eq!(names.claim("size"), "size");
/// ```
#[derive(Clone, Debug, Default)]
pub struct UniqueNames {
    ignores_case: bool,
    /// Each name in use, with the last number that a clash with it was given. That keeps many clashes cheap.
    taken: HashMap<String, u32>,
}

impl UniqueNames {
    /// A namespace in which the `reserved` names are taken already.
    pub fn new(reserved: &[&str]) -> Self {
        Self::default().with_taken(reserved)
    }

    /// A namespace like that of [`new`](Self::new), in which names clash even if their case differs.
    pub fn ignoring_case(reserved: &[&str]) -> Self {
        let empty = Self {
            ignores_case: true,
            ..Self::default()
        };
        empty.with_taken(reserved)
    }

    fn with_taken(mut self, names: &[&str]) -> Self {
        for name in names {
            self.taken.insert(self.key(name), 1);
        }
        self
    }

    fn key(&self, name: &str) -> String {
        if self.ignores_case {
            name.to_lowercase()
        } else {
            name.to_owned()
        }
    }

    /// Takes `wanted` or, if that is in use, the first of `wanted_2`, `wanted_3` and so on that is not.
    pub fn claim(&mut self, wanted: &str) -> String {
        self.claim_with(wanted, |number| format!("{wanted}_{number}"))
    }

    /// Takes `wanted` or, if that is in use, the first free name that `numbered` gives for 2, 3 and so on.
    pub fn claim_with(&mut self, wanted: &str, numbered: impl Fn(u32) -> String) -> String {
        let mut name = wanted.to_owned();
        while self.taken.contains_key(&self.key(&name)) {
            let number = self.taken.entry(self.key(wanted)).or_insert(1);
            *number += 1;
            name = numbered(*number);
        }
        self.taken.insert(self.key(&name), 1);
        name
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_numbered_name_can_clash_too() {
        let mut names = UniqueNames::new(&[]);
        let claimed = ["a", "a_2", "a", "A", "a_3"].map(|name| names.claim(name));
        assert_eq!(claimed, ["a", "a_2", "a_3", "A", "a_3_2"]);
    }
}
