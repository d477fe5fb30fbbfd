//! Records where the targets find DuckDB's library.

fn main() -> Result<(), std::env::VarError> {
    println!("cargo::rustc-link-arg=-Wl,-rpath,{}", std::env::var("DEP_MINILAKE_DUCKDB_FOLDER")?);
    Ok(())
}
