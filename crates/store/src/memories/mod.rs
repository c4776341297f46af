mod find;
mod load;
mod save;
pub mod sweep;

pub use find::{
    ProjectSummary, comparable, count_by_authors, list, newest_active, pinned, projects,
};
pub use load::{assessed, load, lock};
pub use save::{insert, lock_saving, mark_read, update};
