//! From raw text to sentences of tokens, and the means to match phrases against them.

pub mod cursor;
pub mod markdown;
pub mod phrase;
mod script;
pub mod token;
