//! A statement's tree to a typed plan, and the plan to DuckDB's SQL. No I/O.
//!
//! **Invariant:** nothing of the user's text reaches DuckDB as SQL. Columns go by number,
//! functions by their registry entry, and a string only as a quoted literal. `resolve` decides
//! every type and cast, so `lower` never guesses and the result's types never come from DuckDB.

mod constants;
mod environment;
mod explain;
mod kernels;
mod literal_rows;
mod lower;
mod parquet;
pub mod physical;
mod plan;
mod pushdown;
mod resolve;
mod skipping;
mod writing;

pub use environment::{
    Catalog, DeltaRead, Environment, FileSource, Parameters, Point, Routine, Source, StoredText,
    Table, View,
};
pub use literal_rows::LiteralRows;
pub use lower::{Compiled, FileQuery, Kernel};
use minilake_syntax::ast;
use minilake_values::{Field, SqlResult, Type};
pub use parquet::{Bounds, FieldId, FileLayout, Origin, ParquetFile, RowFilter};
use resolve::Resolver;
pub use resolve::{ExpressionFacts, RoutineFacts};
pub use writing::{Change, Destination, Effect, Filling, NewRows, Rewrite, Sequence};

pub fn compile_query(query: &ast::Query, environment: &Environment) -> SqlResult<Compiled> {
    let mut resolver = Resolver::new(environment);
    let relation = resolver.query(query)?;
    resolver.finish(relation)
}

/// What an expression over `columns` is, as a default, a generated column or a constraint.
/// With `ty`, it is cast to that type.
pub fn inspect_expression(
    expr: &ast::Expr,
    columns: &[Field],
    ty: Option<&Type>,
    environment: &Environment,
) -> SqlResult<ExpressionFacts> {
    Resolver::new(environment).inspect_expression(expr, columns, ty)
}

/// Checks a function's body, and works out what its declaration leaves open.
pub fn inspect_routine(routine: &Routine, environment: &Environment) -> SqlResult<RoutineFacts> {
    Resolver::new(environment).inspect_routine(routine)
}

/// The columns of a view's query.
pub fn inspect_view(body: &StoredText, environment: &Environment) -> SqlResult<Vec<Field>> {
    Resolver::new(environment).inspect_view(body)
}

/// The plan of a query, as text. Nothing is run.
pub fn explain_query(query: &ast::Query, environment: &Environment) -> SqlResult<String> {
    Resolver::new(environment).explain(query)
}

/// The rows of `table` that meet `condition`, sorted by the fields at `order`.
pub fn compile_selection(
    table: Table,
    condition: Option<&ast::Expr>,
    order: &[ast::ColumnPath],
    environment: &Environment,
) -> SqlResult<Compiled> {
    let mut resolver = Resolver::new(environment);
    let relation = resolver.selection(table, condition, order)?;
    resolver.finish(relation)
}

/// The version or the time that a clause of time travel gives.
pub fn resolve_point(as_of: &ast::AsOf, environment: &Environment) -> SqlResult<Point> {
    Resolver::new(environment).point(as_of)
}

/// The parts of a name, with `IDENTIFIER(…)` evaluated.
pub fn resolve_name(name: &ast::Name, environment: &Environment) -> SqlResult<Vec<String>> {
    Ok(Resolver::new(environment).name(name)?.into_owned())
}

/// Runs one level of a recursion over a tree, on a new stack if this one is nearly full.
fn deeper<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(512 << 10, 8 << 20, step)
}
