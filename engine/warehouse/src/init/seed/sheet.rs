//! A CSV seed as people and spreadsheets write it, put into the one form that SQL then reads.
//!
//! **Invariant:** a cell that could be misread is refused, with its line.

use itertools::Itertools;
use minilake_functions::formats::{CsvCells, Options};
use minilake_values::{Field, SqlError, Type, Zone, same_name};

const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];
/// Excel takes the separator from a first line that starts so.
const SEPARATOR_HINT: &str = "sep=";

pub struct Sheet {
    cells: CsvCells,
    names: Vec<String>,
    rows: Vec<Row>,
}

struct Row {
    /// Where it starts, counted from 1.
    line: usize,
    cells: Vec<Option<String>>,
}

impl Sheet {
    /// The separator is the `usual` one, unless the header has only another.
    pub fn read(text: &str, usual: char) -> Result<Self, String> {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let mut lines =
            text.lines().zip(1_usize..).skip_while(|it| it.0.trim().is_empty()).peekable();
        let hint = lines.next_if(|it| it.0.starts_with(SEPARATOR_HINT));
        let hinted = hint.and_then(|it| it.0.chars().nth(SEPARATOR_HINT.len()));
        let header = lines.peek().map_or("", |it| it.0);
        let unquoted: String = header.split('"').step_by(2).collect();
        let found = [usual].into_iter().chain(SEPARATORS).find(|it| unquoted.contains(*it));
        let separator = hinted.or(found).unwrap_or(usual);
        // Where the header has a space after each separator, so have the rows.
        let is_padded =
            found.is_some() && unquoted.split(separator).skip(1).all(|it| it.starts_with(' '));

        let options = [
            ("sep".to_owned(), separator.to_string()),
            ("escape".to_owned(), "\"".to_owned()),
            ("ignoreLeadingWhiteSpace".to_owned(), is_padded.to_string()),
        ];
        let cells = CsvCells::new(&mut Options::new("--init", &options), Zone::utc());
        let cells = cells.map_err(|error| error.message().to_owned())?;
        let mut rows = rows_of(lines, &cells, separator)?.into_iter();
        let header = rows.next().ok_or("it has no header")?;
        let rows: Vec<Row> = rows.collect();
        Ok(Self { cells, names: names_in(header, &rows)?, rows })
    }

    /// Whether each value can be read as the type of the column that has its name.
    pub fn check(&self, columns: &[Field]) -> Result<(), String> {
        for (index, name) in self.names.iter().enumerate() {
            let column = columns.iter().find(|it| same_name(&it.name, name));
            let Some(ty) = column.map(|it| &it.ty) else { continue };
            for row in &self.rows {
                if let Some(text) = row.cell(index).filter(|text| !self.fits(text, ty)) {
                    let line = row.line;
                    return Err(format!("line {line}: `{name}` is {ty}, and '{text:.100}' is not"));
                }
            }
        }
        Ok(())
    }

    /// With commas, and every value in quotes.
    pub fn to_csv(&self) -> String {
        let quoted = |text: &str| format!("\"{}\"", text.replace('"', "\"\""));
        let header = self.names.iter().map(|name| quoted(name)).join(",");
        let line = |row: &Row| {
            (0..self.names.len()).map(|index| quoted(row.cell(index).unwrap_or_default())).join(",")
        };
        [header].into_iter().chain(self.rows.iter().map(line)).join("\n")
    }

    fn fits(&self, text: &str, ty: &Type) -> bool {
        match ty {
            // Spark drops commas, so that 12,5 would be 125.
            Type::Decimal(..) if text.contains(',') => false,
            // Spark would take a spreadsheet's count of days for a year.
            _ if ty.is_datetime() && !text.contains('-') => false,
            Type::Boolean | Type::Decimal(..) => self.parses(text, ty),
            _ if ty.is_datetime() || ty.is_floating() || ty.integer_range().is_some() => {
                self.parses(text, ty)
            }
            _ => true,
        }
    }

    fn parses(&self, text: &str, ty: &Type) -> bool {
        matches!(self.cells.parse(text, ty), Ok(Some(_)))
    }
}

impl Row {
    fn cell(&self, index: usize) -> Option<&str> {
        self.cells.get(index)?.as_deref()
    }
}

/// A line with nothing but separators is how a spreadsheet saves an empty one, and is left out.
fn rows_of<'a>(
    mut lines: impl Iterator<Item = (&'a str, usize)>,
    cells: &CsvCells,
    separator: char,
) -> Result<Vec<Row>, String> {
    let mut rows = Vec::new();
    while let Some((first, line)) = lines.next() {
        if first.chars().all(|it| it == separator || it.is_whitespace()) {
            continue;
        }
        let failed = |error: SqlError| format!("line {line}: {}", error.message());
        let mut record = first.to_owned();
        let mut is_open = cells.ends_in_quotes(first, false).map_err(failed)?;
        while is_open {
            let (next, _) =
                lines.next().ok_or_else(|| format!("line {line}: a quote is never closed"))?;
            is_open = cells.ends_in_quotes(next, true).map_err(failed)?;
            record.push('\n');
            record.push_str(next);
        }
        rows.push(Row { line, cells: cells.split(&record).map_err(failed)? });
    }
    Ok(rows)
}

/// The header's names, which must account for every value of every row.
fn names_in(header: Row, rows: &[Row]) -> Result<Vec<String>, String> {
    let trimmed = |cell: Option<String>| cell.unwrap_or_default().trim().to_owned();
    let mut names: Vec<String> = header.cells.into_iter().map(trimmed).collect();
    while names.last().is_some_and(String::is_empty) {
        names.pop();
    }
    let (start, width) = (header.line, names.len());
    if let Some(index) = names.iter().position(String::is_empty) {
        return Err(format!("line {start}: column {} of the header has no name", index + 1));
    }
    if let Some(name) = names.iter().map(|name| name.to_lowercase()).duplicates().next() {
        return Err(format!("line {start}: the header has `{name}` twice"));
    }
    let is_ragged =
        |row: &&Row| row.cells.len() < width || row.cells.iter().skip(width).any(Option::is_some);
    match rows.iter().find(is_ragged) {
        Some(row) => Err(format!(
            "line {}: it has {} cells, and the header in line {start} names {width}",
            row.line,
            row.cells.len()
        )),
        None => Ok(names),
    }
}
