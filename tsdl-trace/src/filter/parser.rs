//! From the tokens of a filter to its tree.

use std::collections::HashMap;

use super::expression::{Bitwise, Comparison, Expression, Unary};
use super::lexer::{Lexer, SyntaxError, Token};
use super::name::{FieldName, Root, Step};

/// How deep the tree may be. It keeps every walk of the tree within the stack.
const MAX_DEPTH: usize = 100;

const EXAMPLE: &str = r#"a filter looks like: ret < 0 && $ctx.procname == "post*""#;

pub struct Parsed {
    pub expression: Expression,
    pub fields: Vec<FieldName>,
}

pub fn parse(text: &str) -> Result<Parsed, SyntaxError> {
    let mut parser = Parser {
        lexer: Lexer::new(text),
        token: Token::End,
        fields: Vec::new(),
        field_indexes: HashMap::new(),
    };
    parser.advance()?;
    let expression = parser.binary(0, 0)?;
    if parser.token != Token::End {
        return Err(parser.unexpected("expected an operator"));
    }
    Ok(Parsed {
        expression,
        fields: parser.fields,
    })
}

#[derive(Clone, Copy)]
enum Binary {
    Or,
    And,
    Compare(Comparison),
    Bitwise(Bitwise),
}

impl Binary {
    fn of(token: &Token) -> Option<Self> {
        let Token::Symbol(symbol) = token else {
            return None;
        };
        Some(match *symbol {
            "||" => Self::Or,
            "&&" => Self::And,
            "==" => Self::Compare(Comparison::Equal),
            "!=" => Self::Compare(Comparison::NotEqual),
            "<" => Self::Compare(Comparison::Less),
            "<=" => Self::Compare(Comparison::LessOrEqual),
            ">" => Self::Compare(Comparison::Greater),
            ">=" => Self::Compare(Comparison::GreaterOrEqual),
            "|" => Self::Bitwise(Bitwise::Or),
            "^" => Self::Bitwise(Bitwise::Xor),
            "&" => Self::Bitwise(Bitwise::And),
            "<<" => Self::Bitwise(Bitwise::ShiftLeft),
            ">>" => Self::Bitwise(Bitwise::ShiftRight),
            _ => return None,
        })
    }

    /// How tightly it binds. Unlike in C, the bitwise operators bind more tightly than the comparisons.
    fn strength(self) -> u8 {
        match self {
            Self::Or => 1,
            Self::And => 2,
            Self::Compare(comparison) if comparison.is_equality() => 3,
            Self::Compare(_) => 4,
            Self::Bitwise(Bitwise::Or) => 5,
            Self::Bitwise(Bitwise::Xor) => 6,
            Self::Bitwise(Bitwise::And) => 7,
            Self::Bitwise(Bitwise::ShiftLeft | Bitwise::ShiftRight) => 8,
        }
    }

    fn join(self, left: Expression, right: Expression) -> Expression {
        match (self, left) {
            (Self::Or, Expression::Any(mut operands)) => {
                operands.push(right);
                Expression::Any(operands)
            }
            (Self::And, Expression::All(mut operands)) => {
                operands.push(right);
                Expression::All(operands)
            }
            (Self::Or, left) => Expression::Any(vec![left, right]),
            (Self::And, left) => Expression::All(vec![left, right]),
            (Self::Bitwise(operator), left) => Expression::Bitwise(operator, [left, right].into()),
            (Self::Compare(comparison), left) => compare(comparison, left, right),
        }
    }
}

fn compare(comparison: Comparison, left: Expression, right: Expression) -> Expression {
    if let (Expression::Bitwise(Bitwise::And, operands), &Expression::Integer(constant)) =
        (&left, &right)
        && let [Expression::Field(field), Expression::Integer(mask)] = **operands
    {
        return Expression::CompareField {
            field,
            mask: Some(mask),
            comparison,
            constant,
        };
    }
    match (left, right) {
        (Expression::Field(field), Expression::Integer(constant)) => Expression::CompareField {
            field,
            mask: None,
            comparison,
            constant,
        },
        (Expression::Field(field), Expression::Text(pattern))
        | (Expression::Text(pattern), Expression::Field(field))
            if comparison.is_equality() =>
        {
            Expression::Matches {
                field,
                pattern,
                is_negated: comparison == Comparison::NotEqual,
            }
        }
        (left, right) => Expression::Compare(comparison, [left, right].into()),
    }
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    /// The next token.
    token: Token<'a>,
    fields: Vec<FieldName>,
    field_indexes: HashMap<FieldName, usize>,
}

impl<'a> Parser<'a> {
    /// Moves on, and gives the token that was next.
    fn advance(&mut self) -> Result<Token<'a>, SyntaxError> {
        let next = self.lexer.next_token()?;
        Ok(std::mem::replace(&mut self.token, next))
    }

    fn expect(&mut self, symbol: &'static str, problem: &'static str) -> Result<(), SyntaxError> {
        if self.token != Token::Symbol(symbol) {
            return Err(self.unexpected(problem));
        }
        self.advance().map(drop)
    }

    /// The error for the next token, with help for the commonest slips.
    fn unexpected(&self, problem: &'static str) -> SyntaxError {
        let help = match self.token {
            Token::Symbol("=") => "compare with `==`",
            Token::Symbol("+" | "-" | "*" | "/" | "%") => {
                "a filter has no arithmetic, and a pattern needs double quotes"
            }
            Token::Symbol(",") | Token::Name("and" | "or" | "AND" | "OR") => {
                "join conditions with `&&` or `||`"
            }
            Token::Symbol(".") => {
                "a context is named as in `$ctx.vtid`: put the filter in single quotes, or the shell replaces `$ctx`"
            }
            _ => EXAMPLE,
        };
        self.lexer.error(problem, help)
    }

    /// An expression whose operators all bind more tightly than `weakest`, at this `depth` in the tree.
    fn binary(&mut self, weakest: u8, mut depth: usize) -> Result<Expression, SyntaxError> {
        let mut left = self.unary(depth)?;
        while let Some(operator) = Binary::of(&self.token)
            && operator.strength() > weakest
        {
            self.advance()?;
            let right = self.binary(operator.strength(), depth + 1)?;
            left = operator.join(left, right);
            // The operands of `&&` and `||` stand side by side, however many they are.
            if !matches!(operator, Binary::And | Binary::Or) {
                depth += 1;
            }
        }
        Ok(left)
    }

    fn unary(&mut self, depth: usize) -> Result<Expression, SyntaxError> {
        if depth > MAX_DEPTH {
            return Err(self
                .lexer
                .error("it is nested over 100 deep", "write it more simply"));
        }
        let operator = match self.token {
            Token::Symbol("+") => Unary::Plus,
            Token::Symbol("-") => Unary::Minus,
            Token::Symbol("!") => Unary::Not,
            Token::Symbol("~") => Unary::Complement,
            _ => return self.primary(depth),
        };
        self.advance()?;
        Ok(match (operator, self.unary(depth + 1)?) {
            (Unary::Minus, Expression::Integer(value)) => Expression::Integer(value.wrapping_neg()),
            (operator, operand) => Expression::Unary(operator, Box::new(operand)),
        })
    }

    fn primary(&mut self, depth: usize) -> Result<Expression, SyntaxError> {
        let constant = match &self.token {
            Token::Integer(value) => Expression::Integer(value.cast_signed()),
            Token::Float(value) => Expression::Float(*value),
            Token::Text(pattern) => Expression::Text(pattern.clone()),
            Token::Name(_) | Token::Symbol("$") => return self.field(),
            Token::Symbol("(") => {
                self.advance()?;
                let inner = self.binary(0, depth + 1)?;
                self.expect(")", "expected `)`")?;
                return Ok(inner);
            }
            Token::Symbol(_) | Token::End => {
                return Err(self.unexpected("expected a field, a number or a string"));
            }
        };
        self.advance()?;
        Ok(constant)
    }

    fn field(&mut self) -> Result<Expression, SyntaxError> {
        let mut name = FieldName {
            root: self.root()?,
            first: self.name()?,
            rest: Vec::new(),
        };
        while let Some(step) = self.step()? {
            name.rest.push(step);
        }
        let index = self.field_indexes.entry(name).or_insert_with_key(|name| {
            self.fields.push(name.clone());
            self.fields.len() - 1
        });
        Ok(Expression::Field(*index))
    }

    fn root(&mut self) -> Result<Root, SyntaxError> {
        if self.token != Token::Symbol("$") {
            return Ok(Root::Payload);
        }
        self.advance()?;
        let root = match self.token {
            Token::Name("ctx") => Root::Context,
            Token::Name("app") => Root::Application,
            _ => return Err(self.unexpected("expected `ctx` or `app` after `$`")),
        };
        self.advance()?;
        self.expect(".", "expected `.` and the name of a context")?;
        Ok(root)
    }

    fn name(&mut self) -> Result<String, SyntaxError> {
        let Token::Name(name) = self.token else {
            return Err(self.unexpected("expected a name"));
        };
        self.advance()?;
        Ok(name.to_owned())
    }

    fn step(&mut self) -> Result<Option<Step>, SyntaxError> {
        match self.token {
            Token::Symbol(".") => {
                self.advance()?;
                Ok(Some(Step::Member(self.name()?)))
            }
            Token::Symbol("[") => {
                self.advance()?;
                let Token::Integer(index) = self.token else {
                    return Err(self
                        .lexer
                        .error("expected an index", "an index is a constant, from 0 up"));
                };
                self.advance()?;
                self.expect("]", "expected `]`")?;
                // No array reaches that far.
                Ok(Some(Step::Index(index.try_into().unwrap_or(usize::MAX))))
            }
            _ => Ok(None),
        }
    }
}
