//! The `bab` binary: its command line, its settings, and the Postgres that it can run itself.

mod backend;
mod commands;
mod embedded;
mod settings;

use std::io::IsTerminal;
use std::process::ExitCode;

use clap::Parser;
use tracing_subscriber::EnvFilter;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Shared memory and mailbox for an organisation's AI agents.
///
/// Settings are environment variables; `bab settings` lists them.
#[derive(Parser)]
#[command(name = "bab", version)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

#[tokio::main]
async fn main() -> ExitCode {
    match run(Cli::parse()).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("bab: {error:#}");
            ExitCode::FAILURE
        }
    }
}

async fn run(cli: Cli) -> anyhow::Result<()> {
    let settings = settings::Settings::from_environment()?;
    tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::new(&settings.log_filter))
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .init();
    #[expect(deprecated, reason = "the other provider adds minutes to every build")]
    rustls::crypto::ring::default_provider().install_default().expect("the first provider");
    cli.command.run(&settings).await
}
