//! The name of a field in a filter, such as `$ctx.vtid` or `message.users[1].id`.

use std::fmt;

/// Where a name starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Root {
    Payload,
    /// `$ctx`: the contexts of the event, and then that of its packet.
    Context,
    /// `$app`: a context that an application provides.
    Application,
}

impl Root {
    pub fn prefix(self) -> &'static str {
        match self {
            Self::Payload => "",
            Self::Context => "$ctx.",
            Self::Application => "$app.",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FieldName {
    pub root: Root,
    /// The member of the scope.
    pub first: String,
    pub rest: Vec<Step>,
}

/// The way from a field to one within it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Member(String),
    Index(usize),
}

impl FieldName {
    /// Whether it is one word, as text is whose quotes the shell has taken.
    pub fn is_bare(&self) -> bool {
        self.root == Root::Payload && self.rest.is_empty()
    }

    /// The name of the last member on the way.
    pub fn last_member(&self) -> &str {
        let mut members = self.rest.iter().filter_map(|step| match step {
            Step::Member(name) => Some(name),
            Step::Index(_) => None,
        });
        members.next_back().unwrap_or(&self.first)
    }
}

/// Whether a name with no backticks may have `character`. As in LTTng, that includes the colon.
pub fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | ':')
}

fn write_member(name: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let starts_well = name.starts_with(|first: char| !first.is_ascii_digit());
    if starts_well && name.chars().all(is_name_character) {
        f.write_str(name)
    } else {
        write!(f, "`{name}`")
    }
}

impl fmt::Display for FieldName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.root.prefix())?;
        write_member(&self.first, f)?;
        for step in &self.rest {
            match step {
                Step::Member(name) => {
                    f.write_str(".")?;
                    write_member(name, f)?;
                }
                Step::Index(index) => write!(f, "[{index}]")?,
            }
        }
        Ok(())
    }
}
