//! Whole shots on the stock cast, and takes and sets that the tests make.

mod acts;
mod cache;
mod cues;
mod edits;
mod ground;
mod libraries;
mod looks;
mod messages;
mod reports;
mod retargeting;
mod stage;
mod steering;
mod takes;
