//! Databricks' data types, and how they are spelled.

use std::fmt;
use std::sync::Arc;

pub const MAX_PRECISION: u8 = 38;

/// `Display` gives `type_text`: `DECIMAL(10,2)`, `STRUCT<a: INT>`.
///
/// Only a declared type holds `Char`, `Varchar`, `NOT NULL` or a comment. The type of an
/// expression is always [`Type::erased`].
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Boolean,
    TinyInt,
    SmallInt,
    Int,
    BigInt,
    Float,
    Double,
    /// Precision, then scale.
    Decimal(u8, u8),
    String,
    Char(u32),
    Varchar(u32),
    Binary,
    Date,
    Timestamp,
    TimestampNtz,
    /// First and last unit, both YEAR or MONTH.
    YearMonth(IntervalUnit, IntervalUnit),
    /// First and last unit, both from DAY to SECOND.
    DayTime(IntervalUnit, IntervalUnit),
    /// The older interval that mixes months, days and time, as `make_interval` returns.
    CalendarInterval,
    Variant,
    Array(Arc<Type>),
    Map(Arc<Type>, Arc<Type>),
    Struct(Arc<[Field]>),
}

/// A struct's field, or a column.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Field {
    pub name: String,
    pub ty: Type,
    pub nullable: bool,
    pub comment: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum IntervalUnit {
    Year,
    Month,
    Day,
    Hour,
    Minute,
    Second,
}

impl Type {
    /// Whether two types differ at most in the names of their fields.
    pub fn same_shape(&self, other: &Type) -> bool {
        match (self, other) {
            (Type::Array(left), Type::Array(right)) => left.same_shape(right),
            (Type::Map(a, b), Type::Map(c, d)) => a.same_shape(c) && b.same_shape(d),
            (Type::Struct(left), Type::Struct(right)) => {
                left.len() == right.len()
                    && left.iter().zip(right.iter()).all(|(a, b)| a.ty.same_shape(&b.ty))
            }
            _ => self == other,
        }
    }

    pub const YEAR_TO_MONTH: Type = Type::YearMonth(IntervalUnit::Year, IntervalUnit::Month);
    pub const DAY_TO_SECOND: Type = Type::DayTime(IntervalUnit::Day, IntervalUnit::Second);

    pub fn array(element: Type) -> Type {
        Type::Array(Arc::new(element))
    }

    pub fn map(key: Type, value: Type) -> Type {
        Type::Map(Arc::new(key), Arc::new(value))
    }

    pub fn structure<N: Into<String>>(fields: impl IntoIterator<Item = (N, Type)>) -> Type {
        Type::Struct(fields.into_iter().map(|(name, ty)| Field::new(name, ty)).collect())
    }

    pub fn is_integral(&self) -> bool {
        self.integer_range().is_some()
    }

    pub fn is_floating(&self) -> bool {
        matches!(self, Type::Float | Type::Double)
    }

    pub fn is_decimal(&self) -> bool {
        matches!(self, Type::Decimal(..))
    }

    pub fn is_numeric(&self) -> bool {
        self.is_integral() || self.is_floating() || self.is_decimal()
    }

    pub fn is_timestamp(&self) -> bool {
        matches!(self, Type::Timestamp | Type::TimestampNtz)
    }

    pub fn is_datetime(&self) -> bool {
        self.is_timestamp() || *self == Type::Date
    }

    /// A year-month or day-time interval.
    pub fn is_ansi_interval(&self) -> bool {
        matches!(self, Type::YearMonth(..) | Type::DayTime(..))
    }

    pub fn is_nested(&self) -> bool {
        matches!(self, Type::Array(_) | Type::Map(..) | Type::Struct(_))
    }

    /// Spark's `AtomicType`, on which its coercion rules turn.
    pub fn is_atomic(&self) -> bool {
        !self.is_nested() && !matches!(self, Type::Void | Type::CalendarInterval)
    }

    /// Whether values can be sorted, and compared with `<`.
    pub fn is_orderable(&self) -> bool {
        !self.contains(&|ty| matches!(ty, Type::Map(..) | Type::Variant | Type::CalendarInterval))
    }

    /// The least and greatest value of an integral type.
    pub fn integer_range(&self) -> Option<(i64, i64)> {
        match self {
            Type::TinyInt => Some((i8::MIN.into(), i8::MAX.into())),
            Type::SmallInt => Some((i16::MIN.into(), i16::MAX.into())),
            Type::Int => Some((i32::MIN.into(), i32::MAX.into())),
            Type::BigInt => Some((i64::MIN, i64::MAX)),
            _ => None,
        }
    }

    /// The precision and scale of a decimal, or of the decimal that Spark widens an integer to.
    pub fn as_decimal(&self) -> Option<(u8, u8)> {
        match self {
            Type::TinyInt => Some((3, 0)),
            Type::SmallInt => Some((5, 0)),
            Type::Int => Some((10, 0)),
            Type::BigInt => Some((20, 0)),
            Type::Decimal(precision, scale) => Some((*precision, *scale)),
            _ => None,
        }
    }

    /// An array's element type.
    pub fn element(&self) -> Option<&Type> {
        match self {
            Type::Array(element) => Some(element),
            _ => None,
        }
    }

    /// A struct's fields; none for any other type.
    pub fn fields(&self) -> &[Field] {
        match self {
            Type::Struct(fields) => fields,
            _ => &[],
        }
    }

    /// Whether this type, or any type inside it, passes `test`.
    pub fn contains(&self, test: &impl Fn(&Type) -> bool) -> bool {
        test(self)
            || match self {
                Type::Array(element) => element.contains(test),
                Type::Map(key, value) => key.contains(test) || value.contains(test),
                _ => self.fields().iter().any(|field| field.ty.contains(test)),
            }
    }

    /// The type as expressions see it: without lengths, `NOT NULL` or comments.
    #[must_use]
    pub fn erased(&self) -> Type {
        match self {
            Type::Char(_) | Type::Varchar(_) => Type::String,
            Type::Array(element) => Type::array(element.erased()),
            Type::Map(key, value) => Type::map(key.erased(), value.erased()),
            Type::Struct(fields) => {
                Type::structure(fields.iter().map(|field| (&field.name, field.ty.erased())))
            }
            other => other.clone(),
        }
    }
}

impl Field {
    pub fn new(name: impl Into<String>, ty: Type) -> Self {
        Self { name: name.into(), ty, nullable: true, comment: None }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Void => out.write_str("VOID"),
            Type::Boolean => out.write_str("BOOLEAN"),
            Type::TinyInt => out.write_str("TINYINT"),
            Type::SmallInt => out.write_str("SMALLINT"),
            Type::Int => out.write_str("INT"),
            Type::BigInt => out.write_str("BIGINT"),
            Type::Float => out.write_str("FLOAT"),
            Type::Double => out.write_str("DOUBLE"),
            Type::Decimal(precision, scale) => write!(out, "DECIMAL({precision},{scale})"),
            Type::String => out.write_str("STRING"),
            Type::Char(length) => write!(out, "CHAR({length})"),
            Type::Varchar(length) => write!(out, "VARCHAR({length})"),
            Type::Binary => out.write_str("BINARY"),
            Type::Date => out.write_str("DATE"),
            Type::Timestamp => out.write_str("TIMESTAMP"),
            Type::TimestampNtz => out.write_str("TIMESTAMP_NTZ"),
            Type::YearMonth(first, last) | Type::DayTime(first, last) if first == last => {
                write!(out, "INTERVAL {first}")
            }
            Type::YearMonth(first, last) | Type::DayTime(first, last) => {
                write!(out, "INTERVAL {first} TO {last}")
            }
            Type::CalendarInterval => out.write_str("INTERVAL"),
            Type::Variant => out.write_str("VARIANT"),
            Type::Array(element) => write!(out, "ARRAY<{element}>"),
            Type::Map(key, value) => write!(out, "MAP<{key}, {value}>"),
            Type::Struct(fields) => {
                out.write_str("STRUCT<")?;
                for (index, field) in fields.iter().enumerate() {
                    let separator = if index == 0 { "" } else { ", " };
                    let constraint = if field.nullable { "" } else { " NOT NULL" };
                    let name = quote_if_needed(&field.name);
                    write!(out, "{separator}{name}: {}{constraint}", field.ty)?;
                }
                out.write_str(">")
            }
        }
    }
}

impl fmt::Display for IntervalUnit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            IntervalUnit::Year => "YEAR",
            IntervalUnit::Month => "MONTH",
            IntervalUnit::Day => "DAY",
            IntervalUnit::Hour => "HOUR",
            IntervalUnit::Minute => "MINUTE",
            IntervalUnit::Second => "SECOND",
        })
    }
}

/// Whether two identifiers name the same thing, which ignores case.
pub fn same_name(left: &str, right: &str) -> bool {
    if left.is_ascii() && right.is_ascii() {
        return left.eq_ignore_ascii_case(right);
    }
    left.to_lowercase() == right.to_lowercase()
}

/// A name as error messages show it: `` `a`.`b` ``.
pub fn quote_name(parts: &[impl AsRef<str>]) -> String {
    let quoted = parts.iter().map(|part| format!("`{}`", part.as_ref().replace('`', "``")));
    quoted.collect::<Vec<_>>().join(".")
}

pub fn quote_if_needed(name: &str) -> String {
    let plain = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if plain { name.to_owned() } else { quote_name(&[name]) }
}
