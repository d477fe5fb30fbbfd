//! Reorders an array.

use minilake_values::{SqlError, SqlResult, Type, Value};
use rand::seq::SliceRandom;

use super::typing::element_type;
use crate::{Call, Expr, Function, Operation};

pub(crate) const FUNCTIONS: &[Function] = &[
    Function::bound("sort_array(array ARRAY, const ascending BOOLEAN! = true) -> ARRAY", |call| {
        call.require_order(&element_type(call, 0)?)?;
        call.strict(call.ty(0), |args| {
            let (mut values, ascending) = (args[0].list().to_vec(), args[1].bool());
            values.sort_by(|left, right| if ascending { left.cmp(right) } else { right.cmp(left) });
            Ok(values.into())
        })
    }),
    Function::bound("array_sort(array ANY, comparator LAMBDA?) -> ARRAY", array_sort)
        .shown_by(show_array_sort),
    Function::bound("shuffle(array ARRAY, seed ANY?) -> ARRAY", |call| {
        if call.args.len() > 1 {
            return Err(SqlError::not_implemented("`shuffle` with a seed"));
        }
        let shuffle = Operation::strict(|args| {
            let mut values = args[0].list().to_vec();
            values.shuffle(&mut rand::rng());
            Ok(values.into())
        });
        call.apply(call.ty(0), shuffle.volatile())
    }),
];

fn array_sort(call: &mut Call) -> SqlResult<Expr> {
    let element = element_type(call, 0)?;
    if call.args.len() == 1 {
        call.require_order(&element)?;
        return call.strict(call.ty(0), |args| {
            let mut values = args[0].list().to_vec();
            values.sort_by(|left, right| (left.is_null(), left).cmp(&(right.is_null(), right)));
            Ok(values.into())
        });
    }
    let returned = call.lambda(1, &[element.clone(), element.clone()], 2)?;
    if returned != Type::Int {
        let why = format!("The comparator must return \"INT\", but it returns \"{returned}\".");
        return Err(call.mismatch("DATATYPE_MISMATCH.UNEXPECTED_RETURN_TYPE", why));
    }
    call.lazy(call.ty(0), move |frame, args| {
        let array = frame.eval(&args[0])?;
        if array.is_null() || element == Type::Void {
            return Ok(array);
        }
        let mut precedes = |left: &Value, right: &Value| match frame
            .apply(&args[1], &[left.clone(), right.clone()])?
        {
            Value::Null => Err(SqlError::new(
                "COMPARATOR_RETURNS_NULL",
                "The comparator has returned a NULL. It should return a positive integer for \
                     \"greater than\", 0 for \"equal\" and a negative integer for \"less than\".",
            )),
            order => Ok(order.int() < 0),
        };
        Ok(merge_sort(array.list(), &mut precedes)?.into())
    })
}

/// Spark names the column after the comparator that it supplies.
fn show_array_sort(name: &str, args: &[String]) -> String {
    const DEFAULT: &str = "lambdafunction((IF(((# IS NULL) AND (# IS NULL)), 0, (IF((# IS NULL), \
        1, (IF((# IS NULL), -1, (IF((# < #), -1, (IF((# > #), 1, 0)))))))))), #, #)";
    match args {
        [array] => format!("{name}({array}, {})", DEFAULT.replace('#', "namedlambdavariable()")),
        _ => format!("{name}({})", args.join(", ")),
    }
}

type Precedes<'a> = dyn FnMut(&Value, &Value) -> SqlResult<bool> + 'a;

/// Below this length the JVM sorts by insertion.
const SHORT: usize = 32;

/// Stable, and unlike the standard sort it survives a comparator that fails or contradicts itself.
fn merge_sort(values: &[Value], precedes: &mut Precedes) -> SqlResult<Vec<Value>> {
    if values.len() < SHORT {
        return insertion_sort(values, precedes);
    }
    let (left, right) = values.split_at(values.len() / 2);
    let mut left = merge_sort(left, precedes)?.into_iter().peekable();
    let mut right = merge_sort(right, precedes)?.into_iter().peekable();
    let mut merged = Vec::with_capacity(values.len());
    while let (Some(first), Some(second)) = (left.peek(), right.peek()) {
        merged.extend(if precedes(second, first)? { right.next() } else { left.next() });
    }
    merged.extend(left.chain(right));
    Ok(merged)
}

/// Asks what the JVM's sort asks, in its order: the leading run, then a binary search for each
/// further value. So a comparator that never answers 0 orders ties as it does on Databricks.
fn insertion_sort(values: &[Value], precedes: &mut Precedes) -> SqlResult<Vec<Value>> {
    let [first, second, ..] = values else { return Ok(values.to_vec()) };
    let descending = precedes(second, first)?;
    let mut run = 2;
    while run < values.len() && precedes(&values[run], &values[run - 1])? == descending {
        run += 1;
    }
    let mut sorted = values[..run].to_vec();
    if descending {
        sorted.reverse();
    }
    for value in &values[run..] {
        let (mut low, mut high) = (0, sorted.len());
        while low < high {
            let middle = low.midpoint(high);
            if precedes(value, &sorted[middle])? { high = middle } else { low = middle + 1 }
        }
        sorted.insert(low, value.clone());
    }
    Ok(sorted)
}
