//! End-to-end tests of the `shipmatrix` command, one module a topic.

mod audit;
mod audit_agreement;
mod build;
mod cook;
mod determinism;
mod diff;
mod documents;
mod failures;
mod faults;
mod freshness;
mod outside;
mod packages;
mod real_projects;
mod recipes;
mod release_folder;
mod reproduce;
mod seal;
mod signing;
mod sources;
mod support;
mod verify;
mod versions;
