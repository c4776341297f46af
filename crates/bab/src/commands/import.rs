use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use bab_service::import::Imported;
use clap::Args;
use encoding_rs_io::DecodeReaderBytesBuilder;
use indicatif::{HumanBytes, ProgressBar, ProgressStyle};

use super::{InTenant, print};
use crate::backend::Backend;
use crate::settings::Settings;

const LOG_PROGRESS_EVERY: Duration = Duration::from_secs(2);

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    tenant: InTenant,
    /// One memory on each line, or - for standard input. The smallest line is
    /// {"type":"memory","title":"…","body":"…","author":"ana@example.com"}
    file: PathBuf,
}

impl Arguments {
    pub async fn run(self, settings: &Settings) -> Result<()> {
        let (source, progress) =
            self.open().with_context(|| format!("cannot read {}", self.file.display()))?;
        let mut decoder = DecodeReaderBytesBuilder::new();
        let text = decoder.utf8_passthru(true).strip_bom(true).build(progress.wrap_read(source));

        let Imported { added, skipped } = Backend::with_service(settings, async |service| {
            tokio::select! {
                imported = service.import(&self.tenant.slug, BufReader::new(text)) => Ok(imported?),
                never = log_without_terminal(&progress) => match never {},
            }
        })
        .await
        .inspect_err(|_| progress.finish_and_clear())?;
        progress.finish_and_clear();
        print(&format!("Imported {added} memories; skipped {skipped} that were already there.\n"))
    }

    fn open(&self) -> Result<(Box<dyn Read + Send>, ProgressBar)> {
        if self.file.as_os_str() == "-" {
            let style = ProgressStyle::with_template("{spinner} {bytes} read")?;
            return Ok((Box::new(io::stdin()), ProgressBar::no_length().with_style(style)));
        }
        let file = File::open(&self.file)?;
        let style =
            ProgressStyle::with_template("{wide_bar} {bytes} of {total_bytes}, {eta} left")?;
        let progress = ProgressBar::new(file.metadata()?.len()).with_style(style);
        Ok((Box::new(file), progress))
    }
}

/// A bar shows only on a terminal, so a log gets lines.
async fn log_without_terminal(progress: &ProgressBar) -> std::convert::Infallible {
    loop {
        tokio::time::sleep(LOG_PROGRESS_EVERY).await;
        if progress.is_hidden() {
            let total = progress.length().map(|total| format!(" of {}", HumanBytes(total)));
            eprintln!("read {}{}", HumanBytes(progress.position()), total.unwrap_or_default());
        }
    }
}
