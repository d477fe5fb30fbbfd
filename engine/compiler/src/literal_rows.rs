//! Queries that only compute on rows written in the text. Planning one takes DuckDB a hundred times
//! as long as evaluating it takes here.
//!
//! **Invariant:** this gives the rows that DuckDB would, or nothing. Whatever fails is left to
//! DuckDB too, which does not evaluate a column that nobody reads.

use minilake_functions::{ColumnId, Expr, Frame};
use minilake_values::Value;

use crate::plan::{Computed, Plan};

/// These keep the work too short to need cancelling, and its memory small.
const MAX_ROWS: i64 = 256;
const MAX_NODES: u64 = 200_000;
const MAX_TEXT_BYTES: usize = 1 << 20;

/// Steps that each compute one column, for each of some numbered rows.
pub struct LiteralRows {
    count: i64,
    counter: Option<ColumnId>,
    steps: Vec<(ColumnId, Expr)>,
    output: Vec<ColumnId>,
}

impl LiteralRows {
    /// `output` are the result's columns, which the plan makes.
    pub(crate) fn of(mut plan: &Plan, output: Vec<ColumnId>) -> Option<Self> {
        let mut steps = Vec::new();
        let (count, counter) = loop {
            match plan {
                Plan::OneRow => break (1, None),
                Plan::Range { column, start: 0, end: count @ 0..=MAX_ROWS, step: 1 } => {
                    break (*count, Some(*column));
                }
                Plan::Project { input, columns } => {
                    steps.extend(columns.iter().rev().cloned());
                    plan = input;
                }
                Plan::Extend { input, columns } => {
                    for (id, computed) in columns.iter().rev() {
                        let Computed::Value(expr) = computed else { return None };
                        steps.push((*id, expr.clone()));
                    }
                    plan = input;
                }
                _ => return None,
            }
        };
        steps.reverse();
        let nodes = steps.iter().fold(0, |sum, (_, expr)| expr.size().saturating_add(sum));
        let is_cheap = nodes.saturating_mul(count.unsigned_abs()) <= MAX_NODES;
        // A second try would draw other values, such as those of an identity column.
        let is_repeatable = steps.iter().all(|(_, expr)| !expr.is_volatile());
        (is_cheap && is_repeatable).then_some(Self { count, counter, steps, output })
    }

    /// Whether it is one row, all of which was evaluated as it was compiled.
    pub fn is_constant(&self) -> bool {
        self.counter.is_none() && self.steps.iter().all(|(_, expr)| expr.value().is_some())
    }

    pub fn evaluate(&self) -> Option<Vec<Vec<Value>>> {
        let place = |id: &ColumnId| id.0 as usize;
        let width = self.steps.iter().map(|(id, _)| id).chain(&self.counter).map(place).max()?;
        let (mut frame, mut room) = (Frame::default(), MAX_TEXT_BYTES);
        frame.row = vec![Value::Null; width + 1];
        let row = |number| {
            if let Some(counter) = &self.counter {
                frame.row[place(counter)] = Value::Int(number);
            }
            for (id, expr) in &self.steps {
                let value = frame.eval(expr).ok()?;
                match &value {
                    Value::Str(_) | Value::Bytes(_) => {
                        room = room.checked_sub(value.bytes().len())?
                    }
                    Value::List(_) | Value::Map(_) => return None,
                    _ => {}
                }
                frame.row[place(id)] = value;
            }
            self.output.iter().map(|id| frame.row.get(place(id)).cloned()).collect()
        };
        (0..self.count).map(row).collect()
    }
}
