//! Warns of variables that look like settings and are none, since a misspelt one does nothing.

use anyhow::Result;
use bab_domain::text;

use super::Settings;
use super::environment::Environment;

const PREFIX: &str = "BAB_";

/// Logs a warning for each unknown `BAB_` variable, with any name that is like it, and for BAB's
/// `DATA_DIR`. It never logs a value, which may be a secret.
pub fn warn_of_unknown_variables() -> Result<()> {
    let mut environment = Environment::empty();
    Settings::read(&mut environment)?;
    // The client's variables are often set in the same shell.
    let known: Vec<_> =
        environment.names_read.iter().map(String::as_str).chain(bab_client::VARIABLES).collect();
    for (name, _) in std::env::vars_os() {
        let name = name.to_string_lossy();
        if let Some(rest) = name.strip_prefix(PREFIX)
            && !known.contains(&&*name)
        {
            // All names share the prefix, which would make any two look alike.
            let bare = known.iter().filter_map(|other| other.strip_prefix(PREFIX));
            let nearest =
                text::nearest(rest, bare).map(|other| format!("; the nearest is {PREFIX}{other}"));
            tracing::warn!(
                "{name} is no setting of bab, and is ignored{}",
                nearest.unwrap_or_default()
            );
        }
    }
    if std::env::var_os("DATA_DIR").is_some() && std::env::var_os("BAB_DATA_DIR").is_none() {
        tracing::warn!(
            "DATA_DIR is ignored; bab keeps its data under BAB_DATA_DIR or at BAB_DATABASE_URL, \
             and `bab import` brings in BAB's file"
        );
    }
    Ok(())
}
