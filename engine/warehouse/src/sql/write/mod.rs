//! Statements that write rows. Each ends in one Delta commit.

mod changes;
pub(super) mod check;
mod history;
mod rules;
pub(super) mod small_file;

use std::ops::ControlFlow;

use minilake_compiler::{Change, Effect, NewRows};
use minilake_lake::{DataFile, Operation, Snapshot, Transaction};
use minilake_syntax::ast::{Insert, Merge, Modify, Name, Replace};
use minilake_values::{Field, SqlError, SqlResult, Type, Value, quote_name};

use self::changes::{Counts, apply};
use super::tables::Target;
use super::{Abort, Execution, Sink};

const AFFECTED: &str = "num_affected_rows";
const INSERTED: &str = "num_inserted_rows";

impl Execution<'_> {
    /// Adds rows to a table under all of its rules, and counts them. `base` is the version read,
    /// which a table that this statement defines does without.
    pub fn append(
        &self,
        transaction: &mut Transaction,
        name: &[String],
        base: Option<&Snapshot>,
        rows: &NewRows,
    ) -> SqlResult<i64> {
        let mut destination = rules::destination(name, transaction.definition());
        let compiled = destination.compile_rows(rows, &self.environment())?;
        rules::record(&destination, transaction, base)?;
        let count = self.write_files(transaction, &compiled)?;
        rules::record(&destination, transaction, base)?;
        Ok(count)
    }
}

pub(super) fn insert(run: &Execution, insert: &Insert, sink: &mut dyn Sink) -> Result<(), Abort> {
    let (target, mut transaction) = begin(run, &insert.table)?;
    let overwrite = !matches!(insert.replaces, Replace::Nothing);
    if overwrite {
        transaction.require_removable()?;
    }
    let inserted = if stores_whole_rows(insert) {
        if overwrite {
            transaction.remove(&target.snapshot.files())?;
        }
        run.append(&mut transaction, &target.name, Some(&target.snapshot), &NewRows::of(insert))?
    } else {
        let counts = apply(run, &target, &mut transaction, Change::Replace(insert))?;
        history::replacement(&mut transaction, &insert.replaces, &counts);
        counts.of(Effect::Insert)
    };
    if run.tables.was_scanned(&target.delta) {
        transaction.depend_on_rows();
    }
    run.commit(transaction, Operation::Write { overwrite })?;
    Ok(answer(sink, &[(AFFECTED, inserted), (INSERTED, inserted)])?)
}

pub(super) fn modify(run: &Execution, modify: &Modify, sink: &mut dyn Sink) -> Result<(), Abort> {
    let (target, mut transaction) = begin(run, &modify.table)?;
    transaction.require_removable()?;
    let files = target.snapshot.files();
    let counts = match (modify, known_rows(&files)) {
        (Modify { with: None, assignments: None, filter: None, .. }, Some(rows)) => {
            transaction.remove(&files)?;
            Counts::deleting(rows)
        }
        _ => apply(run, &target, &mut transaction, Change::Modify(modify))?,
    };
    let operation = history::modification(&mut transaction, modify, &counts);
    run.commit(transaction, operation)?;
    Ok(answer(sink, &[(AFFECTED, counts.affected())])?)
}

pub(super) fn merge(run: &Execution, merge: &Merge, sink: &mut dyn Sink) -> Result<(), Abort> {
    let (target, mut transaction) = begin(run, &merge.table)?;
    let counts = apply(run, &target, &mut transaction, Change::Merge(merge))?;
    history::merge(&mut transaction, merge, &counts);
    run.commit(transaction, Operation::Named("MERGE"))?;
    let counts = [
        (AFFECTED, counts.affected()),
        ("num_updated_rows", counts.updated()),
        ("num_deleted_rows", counts.deleted()),
        (INSERTED, counts.of(Effect::Insert)),
    ];
    Ok(answer(sink, &counts)?)
}

pub(super) fn truncate(run: &Execution, table: &Name) -> Result<(), Abort> {
    let (target, mut transaction) = begin(run, table)?;
    transaction.require_removable()?;
    transaction.remove(&target.snapshot.files())?;
    transaction.metric("numRemovedFiles", transaction.totals().removed_files);
    run.commit(transaction, Operation::Named("TRUNCATE"))
}

pub(super) fn count_columns() -> [Field; 2] {
    [AFFECTED, INSERTED].map(|name| Field::new(name, Type::BigInt))
}

/// Whether it appends or replaces everything, so that no stored row is looked at.
fn stores_whole_rows(insert: &Insert) -> bool {
    match insert.replaces {
        Replace::Nothing => true,
        Replace::Partition => insert.partition.iter().all(|(_, value)| value.is_none()),
        _ => false,
    }
}

fn begin(run: &Execution, name: &Name) -> SqlResult<(Target, Transaction)> {
    let parts = run.name_parts(name)?;
    if run.tables.session.view(&parts).is_some() {
        let message = format!("{} is a temporary view, and cannot be written.", quote_name(&parts));
        return Err(SqlError::new("EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE", message).at(name.span));
    }
    let target = run.target(name)?;
    let transaction = Transaction::append(target.delta.clone(), &target.snapshot)?;
    Ok((target, transaction))
}

/// How many rows the files hold, if their statistics say.
fn known_rows(files: &[DataFile]) -> Option<i64> {
    files.iter().try_fold(0, |sum: i64, file| sum.checked_add(file.rows()?))
}

fn answer(sink: &mut dyn Sink, counts: &[(&str, i64)]) -> SqlResult<()> {
    let column =
        |(name, count): &(&str, i64)| (Field::new(*name, Type::BigInt), Value::Int(*count));
    let (columns, row): (Vec<_>, Vec<_>) = counts.iter().map(column).unzip();
    sink.columns(&columns);
    let _: ControlFlow<()> = sink.row(&row)?;
    Ok(())
}
