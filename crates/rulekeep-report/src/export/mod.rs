//! Runs for other tools: an SQLite database, and OpenTelemetry traces. Keys and tokens are masked in both.

pub mod otlp;
mod otlp_messages;
pub mod sqlite;
