//! Whole shots on the stock cast, and takes and sets that the tests make.

mod cache;
mod cues;
mod libraries;
mod messages;
mod retargeting;
mod stage;
mod steering;
mod takes;
