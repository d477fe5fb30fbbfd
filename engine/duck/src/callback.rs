//! Lets DuckDB call the compiler's kernels.
//!
//! DuckDB fixes a function's result type when it is registered, so there is one function for each
//! result type, registered on first use. Its first argument is a handle that picks the kernel.

use std::collections::{BTreeMap, HashSet};
use std::ffi::{CString, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use libduckdb_sys as ffi;
use minilake_compiler::Kernel;
use minilake_functions::Frame;
use minilake_values::{SqlError, SqlResult, Type, Value};
use parking_lot::{Mutex, RwLock};

use crate::failure::cancelled;
use crate::logical::Logical;
use crate::read::read_column;
use crate::write::write_column;

/// Begins the message of a kernel's error, and is followed by its place in [`Running::errors`].
const ERROR_MARK: &str = "kernel error #";

/// DuckDB asks for up to 2,048 rows at once, and its memory limit does not cover our results.
const MAX_BATCH_BYTES: usize = 512 << 20;
const VECTOR_SLOT_BYTES: usize = 16;

#[derive(Default)]
pub struct Callbacks {
    registered: Mutex<HashSet<String>>,
    /// By their first handle.
    running: RwLock<BTreeMap<u64, Arc<Running>>>,
    next_handle: AtomicU64,
}

/// Keeps one statement's kernels callable.
pub struct Lease<'a> {
    callbacks: &'a Callbacks,
    first_handle: u64,
    running: Arc<Running>,
}

struct Running {
    kernels: Vec<Kernel>,
    interrupted: Arc<AtomicBool>,
    /// DuckDB drops the errors that it meets while folding constants, so there may be several.
    errors: Mutex<Vec<SqlError>>,
}

impl Callbacks {
    pub fn lease<'a>(
        self: &'a Arc<Self>,
        connection: ffi::duckdb_connection,
        kernels: &[Kernel],
        interrupted: &Arc<AtomicBool>,
    ) -> SqlResult<Lease<'a>> {
        let mut registered = self.registered.lock();
        for kernel in kernels {
            if !registered.contains(&kernel.function) {
                self.register(connection, kernel)?;
                registered.insert(kernel.function.clone());
            }
        }
        let first_handle = self.next_handle.fetch_add(kernels.len() as u64 + 1, Ordering::Relaxed);
        let running = Arc::new(Running {
            kernels: kernels.to_vec(),
            interrupted: Arc::clone(interrupted),
            errors: Mutex::default(),
        });
        self.running.write().insert(first_handle, Arc::clone(&running));
        Ok(Lease { callbacks: self, first_handle, running })
    }

    fn register(
        self: &Arc<Self>,
        connection: ffi::duckdb_connection,
        kernel: &Kernel,
    ) -> SqlResult<()> {
        let name = CString::new(kernel.function.as_str()).unwrap_or_default();
        // SAFETY: DuckDB copies what it is given, and owns one count of `self` until `release`.
        let state = unsafe {
            let mut function = ffi::duckdb_create_scalar_function();
            ffi::duckdb_scalar_function_set_name(function, name.as_ptr());
            ffi::duckdb_scalar_function_add_parameter(function, Logical::of(&Type::BigInt).0);
            ffi::duckdb_scalar_function_set_varargs(function, Logical::any().0);
            ffi::duckdb_scalar_function_set_return_type(function, Logical::of(kernel.expr.ty()).0);
            // Otherwise a NULL argument would give NULL without asking.
            ffi::duckdb_scalar_function_set_special_handling(function);
            if kernel.expr.is_volatile() {
                ffi::duckdb_scalar_function_set_volatile(function);
            }
            ffi::duckdb_scalar_function_set_extra_info(
                function,
                Arc::into_raw(Arc::clone(self)).cast_mut().cast(),
                Some(release),
            );
            ffi::duckdb_scalar_function_set_function(function, Some(invoke));
            let state = ffi::duckdb_register_scalar_function(connection, function);
            ffi::duckdb_destroy_scalar_function(&mut function);
            state
        };
        if state != ffi::DuckDBSuccess {
            return Err(SqlError::internal(format!(
                "Cannot register a function of type {}.",
                kernel.expr.ty()
            )));
        }
        Ok(())
    }
}

impl Lease<'_> {
    pub fn first_handle(&self) -> u64 {
        self.first_handle
    }

    /// The kernel's error that a message of DuckDB's stands for, if it is one.
    pub fn error_named_in(&self, message: &str) -> Option<SqlError> {
        let (_, rest) = message.lines().next()?.split_once(ERROR_MARK)?;
        let place: usize = rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
        self.running.errors.lock().get(place).cloned()
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        self.callbacks.running.write().remove(&self.first_handle);
    }
}

impl Running {
    unsafe fn run(
        &self,
        index: usize,
        input: ffi::duckdb_data_chunk,
        output: ffi::duckdb_vector,
    ) -> SqlResult<()> {
        let kernel = self.kernels.get(index).ok_or_else(cancelled)?;
        // SAFETY: DuckDB passes a flat chunk of the handle and the inputs, and a vector of the
        // registered type with room for as many rows.
        unsafe {
            let count = ffi::duckdb_data_chunk_get_size(input) as usize;
            let column = |(index, ty)| read_column(input, index + 1, count, ty).map(Vec::into_iter);
            let mut columns =
                kernel.inputs.iter().enumerate().map(column).collect::<SqlResult<Vec<_>>>()?;
            let (mut frame, mut room) = (Frame::default(), MAX_BATCH_BYTES);
            let mut results = Vec::with_capacity(count);
            for _ in 0..count {
                if self.interrupted.load(Ordering::Relaxed) {
                    return Err(cancelled());
                }
                frame.row.clear();
                frame.row.extend(columns.iter_mut().filter_map(Iterator::next));
                let result = frame.eval(&kernel.expr)?;
                room = room
                    .checked_sub(result.footprint(VECTOR_SLOT_BYTES))
                    .ok_or_else(batch_too_large)?;
                results.push(result);
            }
            write_column(output, &results.iter().collect::<Vec<&Value>>(), kernel.expr.ty())
        }
    }
}

fn batch_too_large() -> SqlError {
    SqlError::not_implemented(format!(
        "more than {} MiB of one column in 2,048 rows",
        MAX_BATCH_BYTES >> 20
    ))
}

unsafe extern "C" fn invoke(
    info: ffi::duckdb_function_info,
    input: ffi::duckdb_data_chunk,
    output: ffi::duckdb_vector,
) {
    // SAFETY: `register` gave DuckDB the `Callbacks` and declared the first parameter a BIGINT.
    unsafe {
        if ffi::duckdb_data_chunk_get_size(input) == 0 {
            return;
        }
        let callbacks = &*ffi::duckdb_scalar_function_get_extra_info(info).cast::<Callbacks>();
        let handle =
            *ffi::duckdb_vector_get_data(ffi::duckdb_data_chunk_get_vector(input, 0)).cast::<u64>();
        let found = callbacks
            .running
            .read()
            .range(..=handle)
            .next_back()
            .map(|(first, it)| (*first, Arc::clone(it)));
        let Some((first, running)) = found else {
            return ffi::duckdb_scalar_function_set_error(
                info,
                c"the statement has ended".as_ptr(),
            );
        };
        // A panic must not unwind into C++.
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            running.run((handle - first) as usize, input, output)
        }));
        if let Err(error) =
            outcome.unwrap_or_else(|_| Err(SqlError::internal("A function failed unexpectedly.")))
        {
            let mut errors = running.errors.lock();
            let message = CString::new(format!("{ERROR_MARK}{}", errors.len())).unwrap_or_default();
            errors.push(error);
            ffi::duckdb_scalar_function_set_error(info, message.as_ptr());
        }
    }
}

unsafe extern "C" fn release(callbacks: *mut c_void) {
    // SAFETY: this is the count that `register` gave away.
    drop(unsafe { Arc::from_raw(callbacks.cast::<Callbacks>()) });
}
