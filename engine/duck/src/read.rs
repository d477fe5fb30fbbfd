//! DuckDB's vectors to values.

use std::ffi::c_void;

use libduckdb_sys as ffi;
use minilake_values::{CalendarInterval, SqlResult, Type, Value};

use crate::failure::expect_type;
use crate::logical::{Layout, Logical, layout};

/// # Safety
/// `chunk` is live and flat, with a column at `index` and `count` rows.
pub unsafe fn read_column(
    chunk: ffi::duckdb_data_chunk,
    index: usize,
    count: usize,
    ty: &Type,
) -> SqlResult<Vec<Value>> {
    // SAFETY: by the caller's promise, and `Reader::new` checks the type at every level.
    unsafe {
        let reader = Reader::new(ffi::duckdb_data_chunk_get_vector(chunk, index as u64), ty)?;
        Ok((0..count).map(|row| reader.get(row)).collect())
    }
}

pub(crate) struct Reader<'a> {
    pub ty: &'a Type,
    layout: Layout,
    data: *mut c_void,
    /// Null if every row is valid.
    validity: *const u64,
    /// An array's elements, a map's keys and values, or a struct's fields.
    children: Vec<Reader<'a>>,
}

impl<'a> Reader<'a> {
    pub unsafe fn new(vector: ffi::duckdb_vector, ty: &'a Type) -> SqlResult<Self> {
        // SAFETY: the vector is live, and children are taken only once its type is known.
        unsafe {
            expect_type(Logical(ffi::duckdb_vector_get_column_type(vector)).holds(ty), ty)?;
            let member = |parent, (index, ty)| {
                Self::new(ffi::duckdb_struct_vector_get_child(parent, index as u64), ty)
            };
            let children: SqlResult<_> = match ty {
                Type::Array(element) => {
                    Self::new(ffi::duckdb_list_vector_get_child(vector), element).map(|it| vec![it])
                }
                Type::Map(key, value) => {
                    let entries = ffi::duckdb_list_vector_get_child(vector);
                    [&**key, value].into_iter().enumerate().map(|it| member(entries, it)).collect()
                }
                _ => ty
                    .fields()
                    .iter()
                    .map(|field| &field.ty)
                    .enumerate()
                    .map(|it| member(vector, it))
                    .collect(),
            };
            let data = match layout(ty) {
                Layout::Fields => std::ptr::null_mut(),
                _ => ffi::duckdb_vector_get_data(vector),
            };
            Ok(Self {
                ty,
                layout: layout(ty),
                data,
                validity: ffi::duckdb_vector_get_validity(vector),
                children: children?,
            })
        }
    }

    pub unsafe fn get(&self, row: usize) -> Value {
        // SAFETY: `row` is within the vector, whose layout was checked.
        unsafe {
            if !self.is_present(row) {
                return Value::Null;
            }
            match self.layout {
                Layout::Bool => Value::Bool(self.at::<u8>(row) != 0),
                Layout::I8 => self.whole(self.at::<i8>(row).into()),
                Layout::I16 => self.whole(self.at::<i16>(row).into()),
                Layout::I32 => self.whole(self.at::<i32>(row).into()),
                Layout::I64 => self.whole(self.at(row)),
                Layout::I128 => Value::Decimal(self.digits(row)),
                Layout::F32 => self.at::<f32>(row).into(),
                Layout::F64 => self.at::<f64>(row).into(),
                Layout::Text => match self.ty {
                    Type::Binary | Type::Variant => self.text(row).into(),
                    _ => String::from_utf8_lossy(self.text(row)).as_ref().into(),
                },
                Layout::Interval => {
                    let ffi::duckdb_interval { months, days, micros } = self.at(row);
                    CalendarInterval { months, days, micros }.into()
                }
                Layout::Entries => {
                    let ffi::duckdb_list_entry { offset, length } = self.at(row);
                    let rows = offset as usize..(offset + length) as usize;
                    match self.children.as_slice() {
                        [keys, values] => {
                            Value::Map(rows.map(|row| (keys.get(row), values.get(row))).collect())
                        }
                        elements => rows.map(|row| elements[0].get(row)).collect(),
                    }
                }
                Layout::Fields => self.children.iter().map(|field| field.get(row)).collect(),
            }
        }
    }

    pub fn has_nulls(&self) -> bool {
        !self.validity.is_null()
    }

    pub unsafe fn is_present(&self, row: usize) -> bool {
        // SAFETY: `row` is within the vector.
        !self.has_nulls() || unsafe { *self.validity.add(row / 64) } >> (row % 64) & 1 == 1
    }

    pub unsafe fn text(&self, row: usize) -> &[u8] {
        // SAFETY: as for `get`, and the vector holds text.
        unsafe {
            let text = self.data.cast::<ffi::duckdb_string_t>().add(row);
            let (inlined, pointer) = (&(*text).value.inlined, &(*text).value.pointer);
            let length = inlined.length as usize;
            let is_inlined = length <= inlined.inlined.len();
            let start = if is_inlined { inlined.inlined.as_ptr() } else { pointer.ptr };
            std::slice::from_raw_parts(start.cast::<u8>(), length)
        }
    }

    pub unsafe fn digits(&self, row: usize) -> i128 {
        // SAFETY: as for `get`, and the vector holds decimals.
        unsafe {
            match self.layout {
                Layout::I16 => self.at::<i16>(row).into(),
                Layout::I32 => self.at::<i32>(row).into(),
                Layout::I64 => self.at::<i64>(row).into(),
                _ => {
                    let ffi::duckdb_hugeint { lower, upper } = self.at(row);
                    i128::from(upper) << 64 | i128::from(lower)
                }
            }
        }
    }

    pub unsafe fn at<T: Copy>(&self, row: usize) -> T {
        // SAFETY: as for `get`, which picks `T` by the layout.
        unsafe { *self.data.cast::<T>().add(row) }
    }

    fn whole(&self, number: i64) -> Value {
        if self.ty.is_decimal() { Value::Decimal(number.into()) } else { Value::Int(number) }
    }
}
