//! What a binder sees of one call, and what it may ask of the compiler.

use itertools::Itertools;
use minilake_values::{Session, SqlError, SqlResult, Type, Value, Zone};

use super::{Expr, Frame, Operation, operator};
use crate::{CastMode, cast};

pub struct Call<'a> {
    /// The name that the function was called by, in lower case.
    pub name: &'static str,
    /// Cast as the signature says, with defaults filled in.
    pub args: Vec<Expr>,
    pub modifiers: Modifiers,
    pub(super) labels: Vec<Option<String>>,
    pub(super) host: &'a mut dyn Host,
}

/// An argument as the compiler hands it over.
#[derive(Clone)]
pub struct Argument {
    /// `None` for a lambda, which is bound only once its parameters' types are known.
    pub value: Option<Expr>,
    /// Set for `name => value`.
    pub parameter: Option<String>,
    /// See [`Call::label`].
    pub label: Option<String>,
}

#[derive(Clone, Default)]
pub struct Modifiers {
    /// The compiler applies it to every reduction; a binder need only look to refuse it.
    pub distinct: bool,
    pub ignore_nulls: Option<bool>,
    pub within_group: Vec<SortKey>,
    /// Whether the call has an `OVER` clause.
    pub windowed: bool,
    /// Whether its window has an ordering, or a frame short of the whole partition.
    pub framed: bool,
}

#[derive(Debug, Clone)]
pub struct SortKey {
    pub expr: Expr,
    pub descending: bool,
    pub nulls_first: bool,
}

/// One of DuckDB's aggregate or window functions. It must not fail.
///
/// The compiler adds the call's `DISTINCT`, `FILTER` and `OVER`, and casts the result to `ty`.
#[derive(Debug, Clone)]
pub struct Reduction {
    pub function: &'static str,
    pub args: Vec<Expr>,
    pub ty: Type,
    /// For the window functions that take `IGNORE NULLS`.
    pub ignore_nulls: bool,
}

const COLLECT: &str = "list";

impl Reduction {
    /// DuckDB's `DISTINCT` would shuffle the values, so [`Call::collect`] drops repeats itself.
    pub fn is_collection(&self) -> bool {
        self.function == COLLECT
    }
}

/// The compiler, as a binder needs it.
pub trait Host {
    fn session(&self) -> &Session;

    /// The call as error messages quote it.
    fn describe(&self) -> String;

    /// `None` if there is no such secret, or the user may not read it.
    fn secret(&self, scope: &str, key: &str) -> SqlResult<Option<String>>;

    /// Binds the argument at `position` as a lambda that declares `required` or more of
    /// `parameters`.
    fn lambda(&mut self, position: usize, parameters: &[Type], required: usize) -> SqlResult<Expr>;

    /// The column that will hold the reduction's result.
    fn reduce(&mut self, reduction: Reduction) -> SqlResult<Expr>;
}

impl Call<'_> {
    pub fn session(&self) -> &Session {
        self.host.session()
    }

    pub fn zone(&self) -> Zone {
        self.session().zone.clone()
    }

    /// The call as error messages quote it.
    pub fn describe(&self) -> String {
        self.host.describe()
    }

    /// See [`Host::secret`].
    pub fn secret(&self, scope: &str, key: &str) -> SqlResult<Option<String>> {
        self.host.secret(scope, key)
    }

    /// The type of the argument at `position`.
    pub fn ty(&self, position: usize) -> Type {
        self.args[position].ty().clone()
    }

    /// The argument's alias, or its name if it is a column or a field.
    pub fn label(&self, position: usize) -> Option<&str> {
        self.labels.get(position)?.as_deref()
    }

    /// The value of an argument that has to be a constant.
    pub fn constant(&self, position: usize) -> SqlResult<Value> {
        self.args[position].evaluate_constant().unwrap_or_else(|| {
            let message =
                format!("the {} input should be a foldable expression.", ordinal(position));
            Err(self.mismatch("DATATYPE_MISMATCH.NON_FOLDABLE_INPUT", message))
        })
    }

    /// Replaces an argument by its ANSI cast to `ty`.
    pub fn cast_arg(&mut self, position: usize, ty: &Type) -> SqlResult<()> {
        if self.args[position].ty() != ty {
            self.args[position] = self.cast(self.args[position].clone(), ty)?;
        }
        Ok(())
    }

    pub fn cast(&self, expr: Expr, ty: &Type) -> SqlResult<Expr> {
        cast(expr, ty, CastMode::Ansi, &self.session().zone)
    }

    /// Binds the lambda at `position`, puts it among the arguments, and gives its body's type.
    /// It declares at least `required` of `parameters`.
    pub fn lambda(
        &mut self,
        position: usize,
        parameters: &[Type],
        required: usize,
    ) -> SqlResult<Type> {
        self.args[position] = self.host.lambda(position, parameters, required)?;
        Ok(self.ty(position))
    }

    /// `operation` on this call's arguments.
    pub fn apply(&self, ty: Type, operation: Operation) -> SqlResult<Expr> {
        Ok(operation.apply(self.args.clone(), ty))
    }

    /// See [`Operation::strict`].
    pub fn strict(
        &self,
        ty: Type,
        kernel: impl Fn(&[Value]) -> SqlResult<Value> + Send + Sync + 'static,
    ) -> SqlResult<Expr> {
        self.apply(ty, Operation::strict(kernel))
    }

    /// See [`Operation::nullable`].
    pub fn nullable(
        &self,
        ty: Type,
        kernel: impl Fn(&[Value]) -> SqlResult<Value> + Send + Sync + 'static,
    ) -> SqlResult<Expr> {
        self.apply(ty, Operation::nullable(kernel))
    }

    /// See [`Operation::lazy`].
    pub fn lazy(
        &self,
        ty: Type,
        kernel: impl Fn(&mut Frame, &[Expr]) -> SqlResult<Value> + Send + Sync + 'static,
    ) -> SqlResult<Expr> {
        self.apply(ty, Operation::lazy(kernel))
    }

    /// Calls another entry. Pass no argument twice: it would be evaluated twice.
    pub fn invoke(&mut self, name: &str, args: Vec<Expr>) -> SqlResult<Expr> {
        operator(name)?.bind(
            args.into_iter().map(Argument::from).collect(),
            Modifiers::default(),
            self.host,
        )
    }

    /// See [`Reduction`].
    pub fn reduce(&mut self, function: &'static str, args: Vec<Expr>, ty: Type) -> SqlResult<Expr> {
        self.reduce_with(Reduction { function, args, ty, ignore_nulls: false })
    }

    pub fn reduce_with(&mut self, reduction: Reduction) -> SqlResult<Expr> {
        self.host.reduce(reduction)
    }

    /// The group's values as an array, NULLs included, for a kernel to finish. NULL for no rows.
    pub fn collect(&mut self, value: Expr) -> SqlResult<Expr> {
        let ty = Type::array(value.ty().clone());
        let group = self.reduce(COLLECT, vec![value], ty.clone())?;
        if !self.modifiers.distinct {
            return Ok(group);
        }
        let unique = |args: &[Value]| Ok(args[0].list().iter().unique().cloned().collect());
        Ok(Operation::strict(unique).apply(vec![group], ty))
    }

    /// An error of `class`, which is one of `DATATYPE_MISMATCH`'s.
    pub fn mismatch(&self, class: &'static str, why: impl AsRef<str>) -> SqlError {
        let (call, why) = (self.host.describe(), why.as_ref());
        SqlError::new(class, format!("Cannot resolve \"{call}\" due to data type mismatch: {why}"))
    }

    /// Fails unless values of `ty` can be sorted.
    pub(crate) fn require_order(&self, ty: &Type) -> SqlResult<()> {
        if ty.is_orderable() {
            return Ok(());
        }
        let why = format!("The `{}` does not support ordering on type \"{ty}\".", self.name);
        Err(self.mismatch("DATATYPE_MISMATCH.INVALID_ORDERING_TYPE", why))
    }

    /// The argument at `position` is not of the `expected` type.
    pub fn wrong_type(&self, position: usize, expected: &str) -> SqlError {
        let why = format!(
            "The {} parameter requires the \"{expected}\" type, however it has the type \"{}\".",
            ordinal(position),
            self.args[position].ty()
        );
        self.mismatch("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", why)
    }

    /// The count of arguments is not `expected`, which reads like "2n (n > 0)".
    pub fn wrong_count(&self, expected: &str) -> SqlError {
        wrong_count(self.name, expected, self.args.len())
    }
}

impl From<Expr> for Argument {
    fn from(value: Expr) -> Self {
        Self { value: Some(value), parameter: None, label: None }
    }
}

pub(super) fn wrong_count(name: &str, expected: &str, actual: usize) -> SqlError {
    SqlError::new(
        "WRONG_NUM_ARGS.WITHOUT_SUGGESTION",
        format!("The `{name}` requires {expected} parameters but the actual number is {actual}."),
    )
}

fn ordinal(position: usize) -> String {
    match position {
        0 => "first".into(),
        1 => "second".into(),
        2 => "third".into(),
        _ => format!("{}th", position + 1),
    }
}
