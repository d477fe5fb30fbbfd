//! The `ARROW_STREAM` format, with Spark's Arrow types. Each chunk is a whole IPC stream.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Date32Type, Decimal128Type, DurationMicrosecondType, Float32Type, Float64Type, Int8Type,
    Int16Type, Int32Type, Int64Type, IntervalMonthDayNanoType, IntervalYearMonthType,
    TimestampMicrosecondType,
};
use arrow_array::{
    Array, ArrayRef, ArrowPrimitiveType, BinaryArray, BooleanArray, ListArray, MapArray, NullArray,
    PrimitiveArray, RecordBatch, RecordBatchOptions, StringArray, StructArray,
};
use arrow_buffer::{IntervalMonthDayNano, NullBuffer, OffsetBuffer};
use arrow_ipc::writer::StreamWriter;
use arrow_schema::{ArrowError, Field as ArrowField, Schema};
use minilake_duck::Block;
use minilake_functions::variant_json;
use minilake_lake::field_json;
use minilake_values::{Field, SqlError, SqlResult, Type, Value, Zone};

use super::{Encoder, Format, hive};

/// Rows wait as values, which take several times the room of their Arrow form, up to this size.
const BATCH_BYTES: usize = 256 << 10;
const MIN_BLOCK_BYTES: usize = 4 << 10;

pub(super) struct ArrowStream {
    columns: Vec<Field>,
    format: Format,
    zone: Zone,
    /// The rows of the next batch, one after another.
    cells: Vec<Value>,
    batch_rows: usize,
    batch_bytes: usize,
    /// Growing to a chunk's size would copy it twice over, so the next starts with room.
    last_chunk_bytes: usize,
    stream: Option<(Arc<Schema>, StreamWriter<Vec<u8>>)>,
}

impl ArrowStream {
    pub fn new(columns: Vec<Field>, format: Format, zone: Zone) -> Self {
        Self {
            columns,
            format,
            zone,
            cells: Vec::new(),
            batch_rows: 0,
            batch_bytes: 0,
            last_chunk_bytes: 0,
            stream: None,
        }
    }

    /// Writes the rows that wait, if any do.
    fn flush(&mut self) -> SqlResult<()> {
        if self.batch_rows == 0 {
            return Ok(());
        }
        let arrays = self.columns.iter().enumerate().map(|(index, column)| {
            let cells: Vec<_> = self.cells.iter().skip(index).step_by(self.columns.len()).collect();
            top_level(&cells, &column.ty, self.format, &self.zone)
        });
        self.write(arrays.collect::<SqlResult<_>>()?, self.batch_rows)?;
        self.cells.clear();
        (self.batch_rows, self.batch_bytes) = (0, 0);
        Ok(())
    }

    fn write(&mut self, arrays: Vec<ArrayRef>, row_count: usize) -> SqlResult<()> {
        let (schema, writer) = match &mut self.stream {
            Some(stream) => stream,
            none => {
                let schema = schema(&self.columns, self.format, &self.zone)?;
                let room = Vec::with_capacity(self.last_chunk_bytes + self.last_chunk_bytes / 8);
                let writer = StreamWriter::try_new(room, &schema).map_err(fault)?;
                none.insert((Arc::new(schema), writer))
            }
        };
        let options = RecordBatchOptions::new().with_row_count(Some(row_count));
        let batch = RecordBatch::try_new_with_options(Arc::clone(schema), arrays, &options);
        writer.write(&batch.map_err(fault)?).map_err(fault)
    }

    /// `None` if its values alone take more than `room`.
    fn column_of(&self, block: &Block, index: usize, room: usize) -> SqlResult<Option<ArrayRef>> {
        let ty = &self.columns[index].ty;
        Ok(match self.format.keeps_type(ty).then(|| block.arrow(index)).flatten() {
            Some(instants) if *ty == Type::Timestamp => {
                let instants = instants.as_primitive::<TimestampMicrosecondType>().clone();
                Some(Arc::new(instants.with_timezone(zone_name(&self.zone))))
            }
            Some(array) => Some(array),
            None => {
                let values = block.values(index);
                let fits = values.iter().map(weight).sum::<usize>() <= room;
                let cells: Vec<_> = values.iter().collect();
                fits.then(|| top_level(&cells, ty, self.format, &self.zone)).transpose()?
            }
        })
    }
}

impl Encoder for ArrowStream {
    fn push(&mut self, row: &[Value], room: usize) -> SqlResult<Option<usize>> {
        let size = row.iter().map(weight).sum::<usize>().max(1);
        if size > room {
            return Ok(None);
        }
        if self.batch_bytes >= BATCH_BYTES {
            self.flush()?;
        }
        self.cells.extend_from_slice(row);
        self.batch_rows += 1;
        self.batch_bytes += size;
        Ok(Some(size))
    }

    fn push_block(&mut self, block: &Block, room: usize) -> SqlResult<Option<usize>> {
        let (mut arrays, mut size) = (Vec::new(), 0);
        for index in 0..self.columns.len() {
            let Some(array) = self.column_of(block, index, room)? else { return Ok(None) };
            size += array.to_data().get_slice_memory_size().map_err(fault)?;
            if size > room {
                return Ok(None);
            }
            arrays.push(array);
        }
        // Every batch has a header, which would outweigh a few rows.
        if size < MIN_BLOCK_BYTES {
            return Ok(None);
        }
        self.flush()?;
        self.write(arrays, block.row_count())?;
        Ok(Some(size))
    }

    fn take(&mut self) -> SqlResult<Vec<u8>> {
        self.flush()?;
        let Some((_, writer)) = self.stream.take() else { return Ok(Vec::new()) };
        let chunk = writer.into_inner().map_err(fault)?;
        self.last_chunk_bytes = chunk.len();
        Ok(chunk)
    }
}

pub(super) fn schema(columns: &[Field], format: Format, zone: &Zone) -> SqlResult<Schema> {
    let fields = columns.iter().map(|column| {
        let empty = top_level(&[], &column.ty, format, zone)?;
        Ok(field(&column.name, &empty).with_metadata(spark_type(column)))
    });
    Ok(Schema::new(fields.collect::<SqlResult<Vec<_>>>()?))
}

fn top_level(cells: &[&Value], ty: &Type, format: Format, zone: &Zone) -> SqlResult<ArrayRef> {
    if format.keeps_type(ty) {
        return array(cells, ty, zone);
    }
    let text = |cell: &&Value| cell.present().map(|value| hive::text(value, ty, zone)).transpose();
    Ok(Arc::new(cells.iter().map(text).collect::<SqlResult<StringArray>>()?))
}

/// Roughly a value's bytes in Arrow.
fn weight(value: &Value) -> usize {
    const OFFSET: usize = 4;
    match value {
        Value::Bool(_) => 1,
        Value::Null | Value::Int(_) | Value::Float(_) => 8,
        Value::Decimal(_) | Value::Interval(_) => 16,
        Value::Str(_) | Value::Bytes(_) => OFFSET + value.bytes().len(),
        Value::List(items) => OFFSET + items.iter().map(weight).sum::<usize>(),
        Value::Map(entries) => {
            OFFSET + entries.iter().map(|(key, value)| weight(key) + weight(value)).sum::<usize>()
        }
    }
}

/// Drivers tell by this what Arrow's type does not say, such as that a string is a VARIANT.
fn spark_type(column: &Field) -> HashMap<String, String> {
    HashMap::from([
        ("Spark:DataType:SqlName".into(), column.ty.to_string()),
        ("Spark:DataType:JsonType".into(), field_json(column)["type"].to_string()),
    ])
}

/// The narrowing casts lose nothing: a value is within the range of its type.
pub(crate) fn array(values: &[&Value], ty: &Type, zone: &Zone) -> SqlResult<ArrayRef> {
    let present = || values.iter().map(|value| value.present());
    Ok(match ty {
        Type::Void => Arc::new(NullArray::new(values.len())),
        Type::Boolean => Arc::new(BooleanArray::from_iter(present().map(|v| v.map(Value::bool)))),
        Type::TinyInt => Arc::new(primitive::<Int8Type>(values, |v| v.int() as i8)),
        Type::SmallInt => Arc::new(primitive::<Int16Type>(values, |v| v.int() as i16)),
        Type::Int => Arc::new(primitive::<Int32Type>(values, |v| v.int() as i32)),
        Type::BigInt => Arc::new(primitive::<Int64Type>(values, Value::int)),
        Type::Float => Arc::new(primitive::<Float32Type>(values, |v| v.float() as f32)),
        Type::Double => Arc::new(primitive::<Float64Type>(values, Value::float)),
        Type::Decimal(precision, scale) => {
            let digits = primitive::<Decimal128Type>(values, Value::decimal);
            Arc::new(digits.with_precision_and_scale(*precision, *scale as i8).map_err(fault)?)
        }
        Type::String | Type::Char(_) | Type::Varchar(_) => {
            Arc::new(StringArray::from_iter(present().map(|v| v.map(Value::str))))
        }
        Type::Variant => {
            let json = present().map(|v| v.map(|v| variant_json(v, zone)).transpose());
            Arc::new(StringArray::from(json.collect::<SqlResult<Vec<_>>>()?))
        }
        Type::Binary => Arc::new(BinaryArray::from_iter(present().map(|v| v.map(Value::bytes)))),
        Type::Date => Arc::new(primitive::<Date32Type>(values, |v| v.int() as i32)),
        Type::Timestamp => {
            let instants = primitive::<TimestampMicrosecondType>(values, Value::int);
            Arc::new(instants.with_timezone(zone_name(zone)))
        }
        Type::TimestampNtz => Arc::new(primitive::<TimestampMicrosecondType>(values, Value::int)),
        Type::YearMonth(..) => {
            Arc::new(primitive::<IntervalYearMonthType>(values, |v| v.int() as i32))
        }
        Type::DayTime(..) => Arc::new(primitive::<DurationMicrosecondType>(values, Value::int)),
        Type::CalendarInterval => {
            let intervals = present().map(|v| v.map(month_day_nano).transpose());
            Arc::new(intervals.collect::<SqlResult<PrimitiveArray<IntervalMonthDayNanoType>>>()?)
        }
        Type::Array(element) => list(values, element, zone)?,
        Type::Map(key, value) => map(values, key, value, zone)?,
        Type::Struct(fields) => structure(values, fields, zone)?,
    })
}

fn primitive<T: ArrowPrimitiveType>(
    values: &[&Value],
    native: impl Fn(&Value) -> T::Native,
) -> PrimitiveArray<T> {
    values.iter().map(|value| value.present().map(&native)).collect()
}

fn list(values: &[&Value], element: &Type, zone: &Zone) -> SqlResult<ArrayRef> {
    let lists = values.iter().map(|value| value.present().map_or(&[][..], Value::list));
    let offsets = OffsetBuffer::from_lengths(lists.clone().map(<[_]>::len));
    let elements = array(&lists.flatten().collect::<Vec<_>>(), element, zone)?;
    let element = Arc::new(field("element", &elements));
    Ok(Arc::new(ListArray::try_new(element, offsets, elements, validity(values)).map_err(fault)?))
}

fn map(values: &[&Value], key: &Type, value: &Type, zone: &Zone) -> SqlResult<ArrayRef> {
    let maps = values.iter().map(|value| value.present().map_or(&[][..], Value::map));
    let offsets = OffsetBuffer::from_lengths(maps.clone().map(<[_]>::len));
    let (keys, items): (Vec<_>, Vec<_>) = maps.flatten().map(|(key, item)| (key, item)).unzip();
    let (keys, items) = (array(&keys, key, zone)?, array(&items, value, zone)?);
    let fields = vec![field("key", &keys).with_nullable(false), field("value", &items)];
    let entries = StructArray::try_new(fields.into(), vec![keys, items], None).map_err(fault)?;
    let entry = Arc::new(ArrowField::new("entries", entries.data_type().clone(), false));
    let maps = MapArray::try_new(entry, offsets, entries, validity(values), false);
    Ok(Arc::new(maps.map_err(fault)?))
}

fn structure(values: &[&Value], members: &[Field], zone: &Zone) -> SqlResult<ArrayRef> {
    let (mut fields, mut arrays) = (Vec::new(), Vec::new());
    for (index, member) in members.iter().enumerate() {
        let cells = values.iter().map(|&row| row.present().map_or(row, |row| &row.list()[index]));
        let cells = array(&cells.collect::<Vec<_>>(), &member.ty, zone)?;
        fields.push(field(&member.name, &cells));
        arrays.push(cells);
    }
    let rows =
        StructArray::try_new_with_length(fields.into(), arrays, validity(values), values.len());
    Ok(Arc::new(rows.map_err(fault)?))
}

fn month_day_nano(value: &Value) -> SqlResult<IntervalMonthDayNano> {
    let interval = value.interval();
    let nanos = interval.micros.checked_mul(1000).ok_or_else(|| {
        SqlError::new("DATETIME_OVERFLOW", "The interval is too long for Arrow's nanoseconds.")
    })?;
    Ok(IntervalMonthDayNano::new(interval.months, interval.days, nanos))
}

/// Arrow knows a zone by its region or as `+08:00`, not as `GMT+8`.
fn zone_name(zone: &Zone) -> String {
    match zone.offset_at(0) {
        0 if zone.is_offset() || zone.id() == "UTC" => "Etc/UTC".into(),
        offset if zone.is_offset() => super::cell::offset(offset),
        _ => zone.id().into(),
    }
}

fn validity(values: &[&Value]) -> Option<NullBuffer> {
    Some(values.iter().map(|value| !value.is_null()).collect())
}

fn field(name: &str, values: &ArrayRef) -> ArrowField {
    ArrowField::new(name, values.data_type().clone(), true)
}

fn fault(error: ArrowError) -> SqlError {
    SqlError::internal(format!("Cannot encode the result as Arrow: {error}."))
}
