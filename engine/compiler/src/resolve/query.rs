//! Queries, and the set operators that combine them.

use itertools::Itertools;
use minilake_syntax::ast::{self, Body, SetOperator};
use minilake_values::coercion::wider_type;
use minilake_values::{SqlError, SqlResult, Type, quote_name};

use super::{Relation, Resolver};
use crate::kernels;
use crate::plan::Plan;

impl Resolver<'_> {
    pub fn query(&mut self, query: &ast::Query) -> SqlResult<Relation> {
        let resolve = |this: &mut Self| this.body(&query.body, &query.arrangement);
        let relation = crate::deeper(|| match &query.with {
            Some(with) => self.with(with, resolve),
            None => resolve(self),
        });
        relation.map_err(|error| error.at(query.span))
    }

    pub(super) fn body(
        &mut self,
        body: &Body,
        arrangement: &ast::Arrangement,
    ) -> SqlResult<Relation> {
        let relation = match body {
            Body::Select(select) => return self.select(select, arrangement),
            // Brackets alone hide nothing: `(SELECT a FROM t) ORDER BY b` is allowed.
            Body::Query(inner) if is_bare(inner) => {
                return crate::deeper(|| self.body(&inner.body, arrangement));
            }
            Body::Query(inner) => self.query(inner)?,
            Body::Relation(relation) => self.relation(relation)?,
            Body::Pipe(source, steps) => self.pipe(source, steps)?,
            Body::Set { operator, all, inputs } => {
                let inputs = inputs
                    .iter()
                    .map(|input| crate::deeper(|| self.body(input, &ast::Arrangement::default())));
                let inputs = inputs.collect::<SqlResult<_>>()?;
                self.combine(*operator, *all, inputs)?
            }
        };
        self.arrange(relation, arrangement)
    }

    pub(super) fn combine(
        &mut self,
        operator: SetOperator,
        all: bool,
        inputs: Vec<Relation>,
    ) -> SqlResult<Relation> {
        let keyword = format!("{operator:?}").to_uppercase();
        let mut columns =
            inputs[0].scope.visible().map(|it| (it.name.clone(), it.ty.clone())).collect_vec();
        for input in &inputs[1..] {
            check_width(&keyword, columns.len(), input)?;
            for (position, ((_, ty), column)) in
                columns.iter_mut().zip(input.scope.visible()).enumerate()
            {
                *ty = wider_type(ty, &column.ty).or_else(|| ty.same_shape(&column.ty).then(|| ty.clone())).ok_or_else(|| {
                    let text = format!(
                        "{keyword} can only be performed on tables with compatible column types. Column {} is \"{}\" in one table, which is not compatible with \"{ty}\".",
                        position + 1,
                        column.ty
                    );
                    SqlError::new("INCOMPATIBLE_COLUMN_TYPE", text)
                })?;
            }
        }
        let compares = !(all && operator == SetOperator::Union);
        if compares {
            check_comparable_rows(columns.iter().map(|(name, ty)| (name.as_str(), ty)))?;
        }
        let qualifiers = inputs[0].scope.visible().map(|it| it.qualifier.clone()).collect_vec();
        let mut converted = Vec::new();
        for Relation { plan, scope } in inputs {
            let exprs = scope.visible().zip(&columns).map(|(column, (name, ty))| {
                let expr = self.cast(column.expr(), ty)?;
                Ok((name.clone(), if compares { kernels::normalized(expr) } else { expr }))
            });
            let exprs = exprs.collect::<SqlResult<Vec<_>>>()?;
            converted.push(self.project(plan, exprs));
        }
        let scope = converted[0].scope.clone().qualified(qualifiers);
        let inputs = converted.into_iter().map(|input| input.plan).collect();
        Ok(Relation { plan: Plan::Set { operator, all, inputs }, scope })
    }
}

pub fn check_width(operator: &str, width: usize, input: &Relation) -> SqlResult<()> {
    match input.scope.visible().count() {
        other if other == width => Ok(()),
        other => Err(SqlError::new(
            "NUM_COLUMNS_MISMATCH",
            format!(
                "{operator} can only be performed on inputs with the same number of columns, but the first input has {width} columns and another has {other} columns."
            ),
        )),
    }
}

/// `DISTINCT` and the set operators compare whole rows, which maps and variants do not allow.
pub fn check_comparable_rows<'c>(
    columns: impl Iterator<Item = (&'c str, &'c Type)>,
) -> SqlResult<()> {
    for (name, ty) in columns {
        let class = if ty.contains(&|ty| matches!(ty, Type::Map(..))) {
            "UNSUPPORTED_FEATURE.SET_OPERATION_ON_MAP_TYPE"
        } else if ty.contains(&|ty| *ty == Type::Variant) {
            "UNSUPPORTED_FEATURE.SET_OPERATION_ON_VARIANT_TYPE"
        } else if ty.contains(&|ty| *ty == Type::CalendarInterval) {
            return Err(grouped_calendar_interval());
        } else {
            continue;
        };
        let text = format!(
            "The feature is not supported: Cannot compare rows whose column {} is \"{ty}\".",
            quote_name(&[name])
        );
        return Err(SqlError::new(class, text));
    }
    Ok(())
}

/// DuckDB takes a month for 30 days, and Spark keeps them apart.
pub fn grouped_calendar_interval() -> SqlError {
    SqlError::not_implemented(
        "grouping or comparing rows by an interval that mixes months and days",
    )
}

/// Whether a query is its body and no more.
pub fn is_bare(query: &ast::Query) -> bool {
    let ast::Arrangement { order_by, distribute_by, limit, offset } = &query.arrangement;
    query.with.is_none()
        && order_by.is_empty()
        && distribute_by.is_empty()
        && limit.is_none()
        && offset.is_none()
}
