//! Whole shots on the stock cast, and takes and sets that the tests make.

mod acts;
mod animals;
mod behaviours;
mod cache;
mod carried;
mod casting;
mod cues;
mod cycles;
mod deformation;
mod edits;
mod escapes;
mod faces;
mod freeze;
mod ground;
mod hosts;
mod libraries;
mod looks;
mod messages;
mod places;
mod reports;
mod retargeting;
mod stage;
mod steering;
mod takes;
mod transitions;
mod triggers;
