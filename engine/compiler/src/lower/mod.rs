//! A plan to DuckDB's SQL.

mod expr;
mod literal;
mod relation;
mod scan;
mod store;

pub(crate) use expr::is_native;
use minilake_functions::{ColumnId, Expr};
use minilake_values::{Field, SqlError, SqlResult, Type};

pub use self::store::FileQuery;
use crate::LiteralRows;
use crate::plan::{Plan, Subqueries};

/// A query that DuckDB can run once its kernels are callable.
pub struct Compiled {
    pub columns: Vec<Field>,
    pub kernels: Vec<Kernel>,
    /// A shorter way to the same rows, if there is one.
    pub literal_rows: Option<LiteralRows>,
    /// Whether a stream would hand over all its rows at once.
    pub is_one_block: bool,
    sql: String,
}

/// An expression that DuckDB evaluates by calling back: `function(handle, inputs…)`.
#[derive(Clone)]
pub struct Kernel {
    /// The same for every kernel with this result type and volatility.
    pub function: String,
    /// Reads its inputs as columns 0, 1, 2…
    pub expr: Expr,
    pub inputs: Vec<Type>,
}

/// Stands where a kernel's handle will go. No literal or name in the SQL holds one.
const HANDLE: char = '\0';
const MAX_SQL_BYTES: usize = 128 << 20;
const MAX_PLAN_DEPTH: usize = 4096;

impl Compiled {
    /// The SQL, in which the kernel at `index` has the handle `first_handle + index`.
    pub fn sql(&self, first_handle: u64) -> String {
        let mut parts = self.sql.split(HANDLE);
        let head = parts.next().unwrap_or_default().to_owned();
        parts.zip(first_handle..).fold(head, |sql, (part, handle)| sql + &handle.to_string() + part)
    }
}

pub(crate) fn lower(
    plan: Plan,
    columns: Vec<(ColumnId, Field)>,
    subqueries: &Subqueries,
) -> SqlResult<Compiled> {
    let read = |(id, field): &(ColumnId, Field)| (*id, Expr::column(*id, field.ty.clone()));
    let is_complete = matches!(&plan, Plan::Project { columns: made, .. }
        if made.iter().map(|(id, _)| id).eq(columns.iter().map(|(id, _)| id)));
    let plan = if is_complete { plan } else { plan.project(columns.iter().map(read).collect()) };
    let mut lowering = Lowering { sql: String::new(), kernels: Vec::new(), subqueries, depth: 0 };
    lowering.query(&plan)?;
    let (ids, columns) = columns.into_iter().unzip();
    let literal_rows = subqueries.is_empty().then(|| LiteralRows::of(&plan, ids)).flatten();
    let Lowering { sql, kernels, .. } = lowering;
    Ok(Compiled { columns, kernels, literal_rows, is_one_block: plan.is_one_block(), sql })
}

struct Lowering<'a> {
    sql: String,
    kernels: Vec<Kernel>,
    subqueries: &'a Subqueries,
    depth: usize,
}

impl Lowering<'_> {
    fn push(&mut self, text: impl AsRef<str>) {
        self.sql.push_str(text.as_ref());
    }

    fn column_name(&mut self, id: ColumnId) {
        self.push(format!("c{}", id.0));
    }

    fn separated<T>(
        &mut self,
        separator: &str,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T) -> SqlResult<()>,
    ) -> SqlResult<()> {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.push(separator);
            }
            write(self, item)?;
        }
        Ok(())
    }

    /// Writes one level of the plan, within the limits that keep DuckDB off the end of its stack.
    fn nested(&mut self, write: impl FnOnce(&mut Self) -> SqlResult<()>) -> SqlResult<()> {
        if self.depth >= MAX_PLAN_DEPTH || self.sql.len() > MAX_SQL_BYTES {
            return Err(too_complex());
        }
        self.depth += 1;
        let written = crate::deeper(|| write(self));
        self.depth -= 1;
        written
    }
}

pub(crate) fn too_complex() -> SqlError {
    SqlError::new("STATEMENT_TOO_COMPLEX", "The statement is too complex. Split it into several.")
}
