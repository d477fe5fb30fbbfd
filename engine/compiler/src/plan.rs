//! The typed plan. A column keeps one id from the node that makes it to every node that reads it.

use std::collections::HashMap;

use minilake_functions::{ColumnId, Expr, Reduction, SortKey};
use minilake_syntax::ast::{JoinKind, SetOperator};
use minilake_values::Field;

use crate::ParquetFile;

/// What DuckDB hands over at once, even of a stream.
const BLOCK_ROWS: u64 = 2048;

pub enum Plan {
    /// One row of no columns.
    OneRow,
    Range {
        column: ColumnId,
        start: i64,
        end: i64,
        step: i64,
    },
    Scan {
        files: Vec<ParquetFile>,
        columns: Vec<(ColumnId, Field)>,
    },
    /// One use of a common table.
    Common {
        table: TableId,
        columns: Vec<ColumnId>,
    },
    With {
        tables: Vec<CommonTable>,
        body: Box<Plan>,
    },
    /// These columns alone.
    Project {
        input: Box<Plan>,
        columns: Vec<(ColumnId, Expr)>,
    },
    /// The input's columns, and these.
    Extend {
        input: Box<Plan>,
        columns: Vec<(ColumnId, Computed)>,
    },
    Filter {
        input: Box<Plan>,
        condition: Vec<Conjunct>,
    },
    Join(Box<Join>),
    Aggregate(Box<Aggregate>),
    Distinct(Box<Plan>),
    Sort {
        input: Box<Plan>,
        keys: Vec<SortKey>,
    },
    Limit {
        input: Box<Plan>,
        limit: Option<i64>,
        offset: i64,
    },
    /// Inputs line up by position, and the result has the ids of the first.
    Set {
        operator: SetOperator,
        all: bool,
        inputs: Vec<Plan>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct TableId(pub u32);

pub struct CommonTable {
    pub id: TableId,
    pub recursive: bool,
    /// Whether DuckDB must keep its rows, rather than choose to compute them for each use.
    pub evaluated_once: bool,
    pub uses: usize,
    pub plan: Plan,
}

pub enum Computed {
    Value(Expr),
    Window(Reduction, Box<Window>),
    /// One row for each element of an array.
    Unnest(Expr),
}

/// One term of a condition, all of whose terms must hold.
pub struct Conjunct {
    pub expr: Expr,
    /// A comparison whose two sides DuckDB should see apart, so that it can join on them.
    pub joins: bool,
}

pub struct Join {
    pub kind: JoinKind,
    pub left: Plan,
    pub right: Plan,
    pub lateral: bool,
    pub condition: Vec<Conjunct>,
}

pub struct Aggregate {
    pub input: Plan,
    /// Columns of the input, which keep their ids.
    pub keys: Vec<ColumnId>,
    pub sets: Option<GroupingSets>,
    pub measures: Vec<Measure>,
}

pub struct GroupingSets {
    pub sets: Vec<Vec<ColumnId>>,
    /// Has a bit set for each key that the row's set leaves out; the last key has the lowest.
    pub mask: ColumnId,
}

pub struct Measure {
    pub column: ColumnId,
    pub reduction: Reduction,
    pub distinct: bool,
    pub filter: Option<Expr>,
}

#[derive(Clone)]
pub struct Window {
    pub partition_by: Vec<Expr>,
    pub order_by: Vec<SortKey>,
    pub frame: Option<Frame>,
}

#[derive(Debug, Clone)]
pub struct Frame {
    pub rows: bool,
    pub start: Bound,
    pub end: Bound,
}

#[derive(Debug, Clone)]
pub enum Bound {
    Unbounded,
    CurrentRow,
    /// The distance is a constant, and not negative.
    Preceding(Expr),
    Following(Expr),
}

/// Each subquery stands in its expression as a column, and lowering writes it out in that place.
pub type Subqueries = HashMap<ColumnId, Subquery>;

pub struct Subquery {
    pub kind: SubqueryKind,
    pub plan: Plan,
    /// The columns of the enclosing query that it reads.
    pub outer: Vec<ColumnId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SubqueryKind {
    Scalar,
    /// A scalar one that stands for a call of a SQL function, so may read the keys of a group.
    Routine,
    Exists,
    /// The right side of `IN`. It is the last argument of a call that only DuckDB can evaluate.
    Rows,
}

impl Plan {
    pub fn inputs_mut(&mut self) -> Vec<&mut Plan> {
        match self {
            Plan::OneRow | Plan::Range { .. } | Plan::Scan { .. } | Plan::Common { .. } => vec![],
            Plan::With { tables, body } => {
                tables.iter_mut().map(|table| &mut table.plan).chain([&mut **body]).collect()
            }
            Plan::Project { input, .. }
            | Plan::Extend { input, .. }
            | Plan::Filter { input, .. }
            | Plan::Distinct(input)
            | Plan::Sort { input, .. }
            | Plan::Limit { input, .. } => vec![input],
            Plan::Join(join) => vec![&mut join.left, &mut join.right],
            Plan::Aggregate(aggregate) => vec![&mut aggregate.input],
            Plan::Set { inputs, .. } => inputs.iter_mut().collect(),
        }
    }

    /// Whether its rows are few and come together, so that a stream would save no memory. Few rows
    /// of many files do not: each may be large, and a stream holds only a file's at a time.
    pub fn is_one_block(&self) -> bool {
        match self {
            Plan::Extend { columns, .. } if unnests(columns) => false,
            Plan::Limit { input, .. } if matches!(**input, Plan::Sort { .. }) => {
                self.most_rows() <= BLOCK_ROWS
            }
            Plan::Project { input, .. }
            | Plan::Extend { input, .. }
            | Plan::Filter { input, .. }
            | Plan::Limit { input, .. }
            | Plan::With { body: input, .. } => crate::deeper(|| input.is_one_block()),
            Plan::Scan { files, .. } if files.len() > 1 => false,
            Plan::Join(_) | Plan::Set { .. } | Plan::Common { .. } => false,
            Plan::OneRow
            | Plan::Range { .. }
            | Plan::Scan { .. }
            | Plan::Aggregate(_)
            | Plan::Distinct(_)
            | Plan::Sort { .. } => self.most_rows() <= BLOCK_ROWS,
        }
    }

    /// It gives no more rows than this, which is `u64::MAX` where nothing is known.
    fn most_rows(&self) -> u64 {
        let of = |plan: &Plan| crate::deeper(|| plan.most_rows());
        match self {
            Plan::OneRow => 1,
            Plan::Range { start, end, .. } => start.abs_diff(*end),
            Plan::Scan { files, .. } => {
                files.iter().fold(0, |sum, file| file.rows.unwrap_or(u64::MAX).saturating_add(sum))
            }
            Plan::Extend { columns, .. } if unnests(columns) => u64::MAX,
            Plan::Project { input, .. }
            | Plan::Extend { input, .. }
            | Plan::Filter { input, .. }
            | Plan::Distinct(input)
            | Plan::Sort { input, .. }
            | Plan::With { body: input, .. } => of(input),
            Plan::Limit { input, limit, .. } => {
                of(input).min(limit.map_or(u64::MAX, i64::unsigned_abs))
            }
            Plan::Join(join) => {
                of(&join.left).saturating_add(1).saturating_mul(of(&join.right).saturating_add(1))
            }
            Plan::Aggregate(aggregate) => match &**aggregate {
                Aggregate { sets: Some(_), .. } => u64::MAX,
                Aggregate { keys, .. } if keys.is_empty() => 1,
                Aggregate { input, .. } => of(input),
            },
            Plan::Set { inputs, .. } => inputs.iter().map(of).fold(0, u64::saturating_add),
            Plan::Common { .. } => u64::MAX,
        }
    }

    pub fn project(self, columns: Vec<(ColumnId, Expr)>) -> Plan {
        Plan::Project { input: Box::new(self), columns }
    }

    pub fn extend(self, columns: Vec<(ColumnId, Computed)>) -> Plan {
        if columns.is_empty() { self } else { Plan::Extend { input: Box::new(self), columns } }
    }

    pub fn filter(self, condition: Vec<Conjunct>) -> Plan {
        if condition.is_empty() { self } else { Plan::Filter { input: Box::new(self), condition } }
    }
}

impl From<Expr> for Conjunct {
    fn from(expr: Expr) -> Self {
        Self { expr, joins: false }
    }
}

impl Computed {
    /// Every expression in it that may read a column.
    pub fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        match self {
            Computed::Value(expr) | Computed::Unnest(expr) => vec![expr],
            Computed::Window(reduction, window) => {
                let Window { partition_by, order_by, .. } = &mut **window;
                let keys = order_by.iter_mut().map(|key| &mut key.expr);
                reduction.args.iter_mut().chain(partition_by).chain(keys).collect()
            }
        }
    }
}

fn unnests(columns: &[(ColumnId, Computed)]) -> bool {
    columns.iter().any(|(_, it)| matches!(it, Computed::Unnest(_)))
}
