//! Names that stay apart, also where case does not count.

use std::collections::HashMap;

/// The names in use, in lower case, each with the last number that a clash with it was given.
#[derive(Clone, Default)]
pub struct UniqueNames(HashMap<String, u32>);

impl UniqueNames {
    pub fn with(reserved: &[&str]) -> Self {
        Self(
            reserved
                .iter()
                .map(|name| ((*name).to_owned(), 1))
                .collect(),
        )
    }

    /// `wanted`, or that with the first number after it that makes it free.
    pub fn claim(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while self.0.contains_key(&name.to_lowercase()) {
            let number = self.0.entry(wanted.to_lowercase()).or_insert(1);
            *number += 1;
            name = format!("{wanted}_{number}");
        }
        self.0.insert(name.to_lowercase(), 1);
        name
    }

    /// A name for a file, which stays in its folder, is not hidden, and means nothing special to any system or shell.
    pub fn claim_file(&mut self, wanted: &str) -> String {
        let safe: String = wanted
            .chars()
            .take(100)
            .map(|c| {
                if c.is_ascii_alphanumeric() || c == '-' {
                    c
                } else {
                    '_'
                }
            })
            .collect();
        let device = safe.to_lowercase();
        let is_device = ["con", "prn", "aux", "nul"].contains(&&*device)
            || ["com", "lpt"].contains(&device.trim_end_matches(|c: char| c.is_ascii_digit()));
        self.claim(
            &if is_device || !safe.starts_with(|c: char| c.is_ascii_alphanumeric()) {
                format!("x{safe}")
            } else {
                safe
            },
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn file_names_stay_inside_and_apart() {
        let mut names = UniqueNames::with(&["losses"]);
        let claimed = [
            "../../etc",
            "a:b",
            "A_B",
            "a_b_2",
            "losses",
            "",
            "NUL",
            ".hidden",
        ]
        .map(|name| names.claim_file(name));
        assert_eq!(
            claimed,
            [
                "x______etc",
                "a_b",
                "A_B_2",
                "a_b_2_2",
                "losses_2",
                "x",
                "xNUL",
                "x_hidden"
            ]
        );
    }
}
