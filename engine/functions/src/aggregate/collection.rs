//! Aggregates that keep the group's values: as an array, or joined into one string.

use std::cmp::Ordering;

use itertools::Itertools;
use minilake_values::{SqlResult, Type, Value};

use super::{finish_values, require_whole_partition, row, within_group_error};
use crate::{Call, Expr, Function, Operation, limits};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::aggregate("collect_list(expr ANY) -> ARRAY of the type of expr", collect_list)
        .aliases(&["array_agg"])
        .shown("collect_list({0})"),
    Function::aggregate("collect_set(expr ANY) -> ARRAY of the type of expr", collect_set),
    Function::aggregate(
        "listagg(expr STRING|BINARY, const delimiter STRING|BINARY|VOID = NULL) -> STRING or BINARY",
        listagg,
    )
    .aliases(&["string_agg"])
    .within_group(),
];

fn collect_list(call: &mut Call) -> SqlResult<Expr> {
    let group = call.collect(call.args[0].clone())?;
    let without_nulls = Operation::nullable(|args| {
        let values = args[0].present().map_or(&[][..], Value::list);
        Ok(values.iter().filter_map(Value::present).cloned().collect())
    })
    .native("coalesce(list_filter({0}, lambda element: element IS NOT NULL), [])");
    Ok(without_nulls.apply(vec![group], Type::array(call.ty(0))))
}

/// Databricks leaves the order open. Here it is that of first appearance.
fn collect_set(call: &mut Call) -> SqlResult<Expr> {
    if call.ty(0).contains(&|ty| matches!(ty, Type::Map(..))) {
        let why = "The input of `collect_set` can't be \"MAP\" type data.";
        return Err(call.mismatch("DATATYPE_MISMATCH.UNSUPPORTED_INPUT_TYPE", why));
    }
    finish_values(call, call.args[0].clone(), Type::array(call.ty(0)), |values| {
        Ok(values.into_iter().unique().cloned().collect())
    })
}

fn listagg(call: &mut Call) -> SqlResult<Expr> {
    let ty = call.ty(0);
    if call.ty(1) != ty && call.ty(1) != Type::Void {
        let why = format!(
            "Input to `{}` should all be the same type, but it's (\"{ty}\" or \"{}\").",
            call.name,
            call.ty(1)
        );
        return Err(call.mismatch("DATATYPE_MISMATCH.DATA_DIFF_TYPES", why));
    }
    let delimiter = call.constant(1)?.present().map_or(Vec::new(), |value| value.bytes().to_vec());
    let keys = call.modifiers.within_group.clone();
    for key in &keys {
        call.require_order(key.expr.ty())?;
        require_whole_partition(call)?;
    }
    if call.modifiers.distinct && keys.iter().any(|key| key.expr.key() != call.args[0].key()) {
        let class = "INVALID_WITHIN_GROUP_EXPRESSION.MISMATCH_WITH_DISTINCT_INPUT";
        let why = "With DISTINCT, the ordering expression must be the function's input.";
        return Err(within_group_error(call, class, why));
    }
    let directions = keys.iter().map(|key| (key.descending, key.nulls_first)).collect_vec();
    let columns = std::iter::once(call.args[0].clone()).chain(keys.into_iter().map(|key| key.expr));
    let is_text = ty == Type::String;
    finish_values(call, row(columns.collect()), ty, move |rows| {
        let mut rows =
            rows.into_iter().map(Value::list).filter(|row| !row[0].is_null()).collect_vec();
        rows.sort_by(|left, right| compare(&left[1..], &right[1..], &directions));
        let pieces = rows.iter().map(|row| row[0].bytes()).collect_vec();
        limits::bytes(pieces.iter().map(|piece| piece.len() + delimiter.len()).sum::<usize>())?;
        let joined = pieces.join(delimiter.as_slice());
        Ok(match (pieces.is_empty(), is_text) {
            (true, _) => Value::Null,
            (false, true) => String::from_utf8_lossy(&joined).as_ref().into(),
            (false, false) => joined.into(),
        })
    })
}

/// `directions` tells for each key whether it descends, and whether NULL comes first.
fn compare(left: &[Value], right: &[Value], directions: &[(bool, bool)]) -> Ordering {
    let orders = left.iter().zip(right).zip(directions).map(|((left, right), direction)| {
        let &(descending, nulls_first) = direction;
        let reversed = if left.is_null() || right.is_null() { !nulls_first } else { descending };
        if reversed { right.cmp(left) } else { left.cmp(right) }
    });
    orders.fold(Ordering::Equal, Ordering::then)
}
