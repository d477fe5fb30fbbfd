//! Tells a keyword from a name of the same spelling, by the few tokens after it.

use super::{Input, Parser};
use crate::lexer::Kind;

impl Input<'_> {
    pub(super) fn is_identifier(&self, index: usize) -> bool {
        matches!(self.token(index).kind, Kind::Word | Kind::Quoted)
    }

    pub(super) fn starts_expression(&self, index: usize) -> bool {
        match self.token(index).kind {
            Kind::End => false,
            Kind::Symbol => {
                matches!(self.key(index), "(" | "-" | "+" | "~" | "!" | "*" | "?" | ":")
            }
            _ => true,
        }
    }

    /// A query that starts with a keyword, as against a bracket.
    pub(super) fn starts_query(&self, index: usize) -> bool {
        let next = index + 1;
        match self.key(index) {
            "SELECT" => self.starts_expression(next) || self.key(next) == "/*+",
            "VALUES" => self.starts_expression(next),
            "FROM" => self.starts_relation(next),
            "WITH" | "TABLE" => self.is_identifier(next),
            _ => false,
        }
    }

    /// What may follow a query in brackets, as part of a larger query.
    pub(super) fn continues_query(&self, index: usize) -> bool {
        let next = index + 1;
        match self.key(index) {
            "|>" => true,
            "UNION" | "INTERSECT" | "EXCEPT" | "MINUS" => {
                matches!(self.key(next), "(" | "ALL" | "DISTINCT") || self.starts_query(next)
            }
            "ORDER" | "SORT" | "CLUSTER" | "DISTRIBUTE" => self.key(next) == "BY",
            "LIMIT" | "OFFSET" => self.starts_expression(next),
            "WINDOW" => self.is_identifier(next) && matches!(self.key(next + 1), "AS" | "("),
            _ => false,
        }
    }

    /// Whatever may follow a select item or a relation, and starts with a word.
    fn starts_clause(&self, index: usize) -> bool {
        let next = index + 1;
        match self.key(index) {
            "WHERE" | "HAVING" | "QUALIFY" | "FOR" => self.starts_expression(next),
            "FROM" | "SELECT" => self.starts_query(index),
            "GROUP" => self.key(next) == "BY",
            "GROUPING" => self.key(next) == "SETS",
            "WITH" => matches!(self.key(next), "ROLLUP" | "CUBE"),
            "LATERAL" => self.key(next) == "VIEW",
            "PIVOT" => self.key(next) == "(",
            "UNPIVOT" => matches!(self.key(next), "(" | "INCLUDE" | "EXCLUDE"),
            "INSERT" => matches!(self.key(next), "INTO" | "OVERWRITE"),
            _ => self.continues_query(index),
        }
    }

    fn starts_relation(&self, index: usize) -> bool {
        self.is_identifier(index) || self.key(index) == "("
    }
}

impl Parser<'_> {
    pub(super) fn is_identifier(&self, ahead: usize) -> bool {
        self.input.is_identifier(self.position + ahead)
    }

    pub(super) fn starts_expression(&self, ahead: usize) -> bool {
        self.input.starts_expression(self.position + ahead)
    }

    pub(super) fn starts_query(&self, ahead: usize) -> bool {
        self.input.starts_query(self.position + ahead)
    }

    pub(super) fn starts_clause(&self, ahead: usize) -> bool {
        self.input.starts_clause(self.position + ahead)
    }

    /// Whether the next token is an alias that no `AS` announces.
    pub(super) fn at_bare_alias(&mut self) -> bool {
        // No string can follow an alias, and `COPY INTO` selects `FROM 'path'`.
        if self.at("FROM") && self.starts_string(1) {
            return false;
        }
        let before_from = self.key(1) == "FROM" && matches!(self.key(0), "LIMIT" | "OFFSET");
        self.is_identifier(0) && (before_from || !(self.starts_clause(0) && self.assume()))
    }

    /// Reads the `AS` before an alias. With no alias after it, `AS` is itself the alias.
    pub(super) fn eat_as(&mut self) -> bool {
        let found = self.at("AS") && (self.is_identifier(1) || self.key(1) == "(") && self.assume();
        self.eat_if(found)
    }
}
