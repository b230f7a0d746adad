//! What can be learnt from saved runs. Nothing here calls a model.

pub mod page;
pub mod text;
