//! Names for files, made from text that may be anything.

use tsdl_metadata::UniqueNames;

/// The most characters of the text that a name keeps.
const MAX_LEN: usize = 100;

/// A free name like `wanted`, which stays in its folder, is not hidden, and means nothing special to any system or shell.
pub fn claim_file_name(names: &mut UniqueNames, wanted: &str) -> String {
    let harmless = |c: char| {
        if c.is_ascii_alphanumeric() || c == '-' {
            c
        } else {
            '_'
        }
    };
    let mut name: String = wanted.chars().take(MAX_LEN).map(harmless).collect();
    if is_windows_device(&name) || !name.starts_with(|c: char| c.is_ascii_alphanumeric()) {
        name.insert(0, 'x');
    }
    names.claim(&name)
}

fn is_windows_device(name: &str) -> bool {
    let name = name.to_lowercase();
    let without_number = name.trim_end_matches(|c: char| c.is_ascii_digit());
    ["con", "prn", "aux", "nul"].contains(&&*name) || ["com", "lpt"].contains(&without_number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn file_names_stay_inside_and_apart() {
        let mut names = UniqueNames::ignoring_case(&["losses"]);
        for (wanted, expected) in [
            ("../../etc", "x______etc"),
            ("a:b", "a_b"),
            ("A_B", "A_B_2"),
            ("a_b_2", "a_b_2_2"),
            ("losses", "losses_2"),
            ("", "x"),
            ("NUL", "xNUL"),
            (".hidden", "x_hidden"),
        ] {
            assert_eq!(claim_file_name(&mut names, wanted), expected);
        }
    }
}
