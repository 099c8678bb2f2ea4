//! Fires schedules.
