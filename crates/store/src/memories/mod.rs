mod find;
mod load;
mod save;

pub use find::{
    Listing, ProjectSummary, comparable, count_by_author, list, newest_active, pinned, projects,
};
pub use load::{assessed, load, lock};
pub use save::{insert, lock_saving, mark_read, update};
