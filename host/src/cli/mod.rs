//! The `hookbox` command: one file per subcommand, and no policy.

mod add;
mod adopt;
mod advice;
mod agents;
mod allow;
mod background;
mod build;
mod check;
mod completions;
mod disable;
mod doctor;
mod enable;
mod hosting;
mod inspect;
mod install;
mod list;
mod log;
mod new;
mod push;
mod remove;
mod replay;
mod run;
mod serve;
mod terminal;
mod test;
mod trial;
mod trust;
mod try_event;
mod uninstall;

use std::env;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::model::text;
use crate::trust::Places;

/// Runs agent hooks that you do not have to trust.
#[derive(Parser)]
#[command(name = "hookbox", version, arg_required_else_help = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    places: PlaceArgs,
}

// Each subcommand's help is the doc comment of its `Args`.
#[derive(Subcommand)]
enum Command {
    Run(run::Args),
    Try(try_event::Args),
    Serve(serve::Args),

    Check(check::Args),
    Log(log::Args),
    Allow(allow::Args),
    Add(add::Args),
    Remove(remove::Args),
    Trust(trust::Args),
    List(list::Args),
    Disable(disable::Args),
    Enable(enable::Args),

    New(new::Args),
    Build(build::Args),
    Push(push::Args),
    Test(test::Args),
    Inspect(inspect::Args),
    Install(install::Args),
    Adopt(adopt::Args),
    Uninstall(uninstall::Args),
    Doctor(doctor::Args),
    Replay(replay::Args),

    Completions(completions::Args),
    #[command(hide = true)]
    Background(background::Args),
}

impl Command {
    fn execute(self, places: PlaceArgs) -> Result<ExitCode> {
        match self {
            Self::Run(args) => Ok(args.execute(places)),
            Self::Try(args) => args.execute(&places.resolve()?),
            Self::Serve(args) => args.execute(&places.resolve()?),

            Self::Check(args) => args.execute(&places.resolve()?),
            Self::Log(args) => args.execute(&places.resolve()?),
            Self::Allow(args) => args.execute(&places.resolve()?),
            Self::Add(args) => args.execute(&places.resolve()?),
            Self::Remove(args) => args.execute(&places.resolve()?),
            Self::Trust(args) => args.execute(&places.resolve()?),
            Self::List(args) => args.execute(&places.resolve()?),
            Self::Disable(args) => args.execute(&places.resolve()?),
            Self::Enable(args) => args.execute(&places.resolve()?),

            Self::New(args) => args.execute(),
            Self::Build(args) => args.execute(),
            Self::Push(args) => args.execute(),
            Self::Test(args) => args.execute(),
            Self::Inspect(args) => args.execute(),
            Self::Install(args) => args.execute(places),
            Self::Adopt(args) => args.execute(&places.resolve()?),
            Self::Uninstall(args) => args.execute(&places.resolve()?),
            Self::Doctor(args) => args.execute(&places.resolve()?),
            Self::Replay(args) => args.execute(&places.resolve()?),

            Self::Completions(args) => args.execute(),
            Self::Background(args) => args.execute(&places.resolve()?),
        }
    }
}

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Places")]
struct PlaceArgs {
    /// The home folder, and the base of the next two [default: $HOME]
    #[arg(long, global = true, value_name = "DIR")]
    home: Option<PathBuf>,
    /// The folder of your hookbox.toml [default: ~/.config/hookbox]
    #[arg(long, global = true, value_name = "DIR")]
    config_dir: Option<PathBuf>,
    /// The private store [default: ~/.local/share/hookbox]
    #[arg(long, global = true, value_name = "DIR")]
    store: Option<PathBuf>,
    /// The folder of the managed hookbox.toml [default: /etc/hookbox]
    #[arg(long, global = true, value_name = "DIR", hide = true)]
    managed_dir: Option<PathBuf>,
}

impl PlaceArgs {
    fn resolve(self) -> Result<Places> {
        Ok(Places::resolve(
            self.home,
            self.config_dir,
            self.store,
            self.managed_dir,
        )?)
    }
}

/// The binary's entry point.
pub fn main() -> ExitCode {
    let arguments: Vec<_> = env::args_os().collect();
    if let Some((args, places)) = run::Args::recognise(&arguments) {
        return args.execute(places);
    }
    match Cli::try_parse_from(&arguments) {
        Ok(cli) => cli
            .command
            .execute(cli.places)
            .unwrap_or_else(|error| report(&error)),
        Err(error) => {
            let _ = error.print();
            // Agents read 2 as a block, which is right only for a `run` that was registered wrongly.
            ExitCode::from(if error.use_stderr() {
                run::misuse_exit_code(&arguments)
            } else {
                0
            })
        }
    }
}

fn report(error: &anyhow::Error) -> ExitCode {
    let style = terminal::BAD;
    anstream::eprintln!(
        "{style}error{style:#}: {}",
        text::printable_lines(&format!("{error:#}"))
    );
    ExitCode::FAILURE
}

/// Runs `future` on this thread, or cancels it on a signal. What it leaves running is not waited for.
fn block_on<T>(future: impl Future<Output = T>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let output = runtime.block_on(async {
        // Listening starts first, before the future can start a process.
        tokio::select! {
            biased;
            signal = interruption() => Err(anyhow::anyhow!("interrupted by {}", signal?)),
            output = future => Ok(output),
        }
    });
    runtime.shutdown_background();
    output
}

/// Dying of one of these signals would leave the processes of handlers running.
async fn interruption() -> Result<&'static str> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hangup = signal(SignalKind::hangup())?;
    Ok(tokio::select! {
        _ = interrupt.recv() => "SIGINT",
        _ = terminate.recv() => "SIGTERM",
        _ = hangup.recv() => "SIGHUP",
    })
}
