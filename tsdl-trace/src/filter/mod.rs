//! LTTng's filter expressions, as lttng-event-rule(7) defines them.
//!
//! A filter is parsed once, and [linked](Filter::link) to each event class: that finds its fields and checks their
//! types. An event is then judged with no name looked up and nothing allocated.

mod evaluate;
mod expression;
mod kinds;
mod lexer;
mod listing;
mod name;
mod parser;
mod pattern;
mod route;

use std::sync::Arc;

use tsdl_metadata::Report;

pub use self::evaluate::{Fields, Operand};
use self::expression::Expression;
pub use self::listing::{FilterField, list};
pub use self::name::FieldName;
pub use self::pattern::Pattern;
pub use self::route::{Direct, Hop, Route, Scopes, Shape};

/// A parsed filter.
#[derive(Debug)]
pub struct Filter {
    /// The filter as the user wrote it.
    pub text: String,
    /// The fields that it names, each once. The expression refers to them by index.
    pub fields: Vec<FieldName>,
    expression: Expression,
}

/// A filter that is ready for the events of one class.
pub struct LinkedFilter {
    filter: Arc<Filter>,
    /// The way to each of the filter's fields.
    routes: Vec<Route>,
}

/// Why a filter holds for no event of a class.
pub enum Unfit {
    /// The class lacks one of the fields.
    MissingField,
    /// An operator does not take the type of a field. The text says which.
    WrongType(String),
}

impl Filter {
    pub fn parse(text: &str) -> Result<Self, Report> {
        let parsed = parser::parse(text).map_err(|error| error.report(text))?;
        Ok(Self {
            text: text.to_owned(),
            fields: parsed.fields,
            expression: parsed.expression,
        })
    }

    /// Prepares the filter for the class that has these `scopes`.
    pub fn link(self: &Arc<Self>, scopes: &Scopes) -> Result<LinkedFilter, Unfit> {
        let routes = self.fields.iter().map(|name| Route::find(scopes, name));
        let routes: Vec<_> = routes.collect::<Option<_>>().ok_or(Unfit::MissingField)?;
        kinds::check(&self.expression, &self.fields, &routes).map_err(Unfit::WrongType)?;
        Ok(LinkedFilter {
            filter: Arc::clone(self),
            routes,
        })
    }
}

impl LinkedFilter {
    /// Whether the filter holds for the event that has these `fields`.
    #[inline(always)]
    pub fn holds(&self, fields: &impl Fields) -> bool {
        for condition in self.filter.expression.conditions() {
            if evaluate::holds(condition, &self.routes, fields) != Some(true) {
                return false;
            }
        }
        true
    }
}
