//! One SQL value. It means nothing without its [`Type`](crate::Type).
//!
//! **Invariant:** a value's variant follows from its type, as listed on [`Value`]. The accessors
//! rely on that, and panic if a function's signature and its kernel disagree.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// Cheap to clone. `Eq`, `Ord` and `Hash` follow SQL's grouping and sorting: NULL comes first and
/// equals NULL, NaN comes last and equals NaN, and -0.0 equals 0.0.
#[derive(Debug, Clone, Default)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    /// Any integer; a DATE in days and a timestamp in microseconds since the epoch; a year-month
    /// interval in months and a day-time interval in microseconds.
    Int(i64),
    /// A DOUBLE, or a FLOAT widened exactly.
    Float(f64),
    /// The unscaled digits. The scale is the type's.
    Decimal(i128),
    Str(Arc<str>),
    /// BINARY, or an encoded VARIANT.
    Bytes(Arc<[u8]>),
    /// An array's elements, or a struct's fields.
    List(Arc<[Value]>),
    Map(Arc<[(Value, Value)]>),
    Interval(CalendarInterval),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CalendarInterval {
    pub months: i32,
    pub days: i32,
    pub micros: i64,
}

macro_rules! accessor {
    ($name:ident, $variant:ident($inner:pat) => $result:expr, $ty:ty) => {
        #[track_caller]
        pub fn $name(&self) -> $ty {
            match self {
                Value::$variant($inner) => $result,
                other => unreachable!("expected {}, found {other:?}", stringify!($variant)),
            }
        }
    };
}

impl Value {
    /// Roughly the bytes that it takes once written out. Repeats of it share memory until then.
    pub fn footprint(&self, slot_bytes: usize) -> usize {
        let of = |part: &Value| part.footprint(slot_bytes);
        let content = match self {
            Value::Str(_) | Value::Bytes(_) => self.bytes().len(),
            Value::List(items) => items.iter().map(of).sum(),
            Value::Map(entries) => entries.iter().map(|(key, value)| of(key) + of(value)).sum(),
            _ => 0,
        };
        slot_bytes + content
    }

    accessor!(bool, Bool(value) => *value, bool);
    accessor!(int, Int(value) => *value, i64);
    accessor!(float, Float(value) => *value, f64);
    accessor!(decimal, Decimal(value) => *value, i128);
    accessor!(str, Str(value) => value, &str);
    accessor!(list, List(value) => value, &[Value]);
    accessor!(map, Map(value) => value, &[(Value, Value)]);
    accessor!(interval, Interval(value) => *value, CalendarInterval);

    /// The bytes of a BINARY or VARIANT, or a string's UTF-8.
    #[track_caller]
    pub fn bytes(&self) -> &[u8] {
        match self {
            Value::Bytes(bytes) => bytes,
            other => other.str().as_bytes(),
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Value::Null)
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Value::Bool(true))
    }

    /// `None` for NULL.
    pub fn present(&self) -> Option<&Value> {
        (!self.is_null()).then_some(self)
    }
}

impl Ord for Value {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Value::Bool(left), Value::Bool(right)) => left.cmp(right),
            (Value::Int(left), Value::Int(right)) => left.cmp(right),
            (Value::Float(left), Value::Float(right)) => {
                left.partial_cmp(right).unwrap_or_else(|| left.is_nan().cmp(&right.is_nan()))
            }
            (Value::Decimal(left), Value::Decimal(right)) => left.cmp(right),
            (Value::Str(left), Value::Str(right)) => left.cmp(right),
            (Value::Bytes(left), Value::Bytes(right)) => left.cmp(right),
            (Value::List(left), Value::List(right)) => left.cmp(right),
            (Value::Map(left), Value::Map(right)) => left.cmp(right),
            (Value::Interval(left), Value::Interval(right)) => left.cmp(right),
            (Value::Null, _) | (_, Value::Null) => other.is_null().cmp(&self.is_null()),
            _ => unreachable!("compared values of two types: {self:?} and {other:?}"),
        }
    }
}

impl PartialOrd for Value {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other) && self.cmp(other).is_eq()
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self).hash(state);
        match self {
            Value::Null => {}
            Value::Bool(value) => value.hash(state),
            Value::Int(value) => value.hash(state),
            Value::Float(value) if value.is_nan() => {}
            // Adding zero turns -0.0 into 0.0.
            Value::Float(value) => (value + 0.0).to_bits().hash(state),
            Value::Decimal(value) => value.hash(state),
            Value::Str(value) => value.hash(state),
            Value::Bytes(value) => value.hash(state),
            Value::List(value) => value.hash(state),
            Value::Map(value) => value.hash(state),
            Value::Interval(value) => value.hash(state),
        }
    }
}

macro_rules! conversions {
    ($($source:ty => $variant:ident),* $(,)?) => {$(
        impl From<$source> for Value {
            fn from(value: $source) -> Self {
                Value::$variant(value.into())
            }
        }
    )*};
}

conversions! {
    bool => Bool,
    i32 => Int,
    i64 => Int,
    f32 => Float,
    f64 => Float,
    &str => Str,
    String => Str,
    &[u8] => Bytes,
    Vec<u8> => Bytes,
    Vec<Value> => List,
    Vec<(Value, Value)> => Map,
    CalendarInterval => Interval,
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Value::Null, Into::into)
    }
}

/// Collects an array or a struct.
impl FromIterator<Value> for Value {
    fn from_iter<I: IntoIterator<Item = Value>>(items: I) -> Self {
        Value::List(items.into_iter().collect())
    }
}
