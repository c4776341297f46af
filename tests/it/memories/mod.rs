mod duplicates;
mod filters;
mod finding;
mod ranking;
mod reacting;
mod replacing;
mod rules;
mod saving;
