//! A Databricks workspace that runs on a laptop.
//!
//! A request passes `log`, `guard` and `gate`, and reaches `control` (`/_minilake/*`) or `rest`.

mod app;
mod body;
mod bridge;
mod cli;
mod clients;
mod connect;
mod control;
mod coverage;
mod demo;
mod doctor;
mod faults;
mod gate;
mod guard;
mod journal;
mod jupyter;
mod listen;
mod log;
mod mcp;
mod page;
mod reply;
mod rest;
mod retired;
mod serve;
mod setup;
mod stream;
mod tls;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use minilake_services::Api;

use cli::{Cli, Command};
use coverage::Coverage;

/// Requests make many small values, for which the system's allocator is slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let Cli { command, options } = Cli::parse();
    let outcome = match command {
        None => serve::run(options),
        Some(Command::Coverage { json, markdown }) => {
            let coverage = Coverage::of(&Api::default());
            print(&match (json, markdown) {
                (true, _) => format!("{:#}\n", serde_json::json!(coverage)),
                (_, true) => coverage.markdown(),
                _ => coverage.table(),
            })
        }
        Some(Command::Env) => clients::exports(&options).and_then(|lines| print(&lines)),
        Some(Command::Mcp) => mcp::serve_stdio(options),
        Some(Command::Run { program, arguments }) => {
            return clients::run(options, &program, &arguments).unwrap_or_else(|why| fail(&why));
        }
        Some(Command::Setup { part }) => setup::run(part).and_then(|report| print(&report)),
        Some(Command::Doctor) => print(&doctor::report(&options)),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "minilake", &mut script);
            print(&String::from_utf8_lossy(&script))
        }
        Some(Command::Openapi) => print(&format!("{:#}\n", control::document())),
    };
    outcome.map_or_else(|why| fail(&why), |()| ExitCode::SUCCESS)
}

fn fail(message: &str) -> ExitCode {
    complain(message);
    ExitCode::FAILURE
}

fn complain(message: &str) {
    // If stderr is closed too, the exit code is all that is left.
    let _ = writeln!(io::stderr(), "minilake: {message}");
}

/// Unlike `print!`, this does not panic when the reader has left, as `head` does.
fn print(text: &str) -> Result<(), String> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(format!("cannot write: {error}"))
        }
        _ => Ok(()),
    }
}
