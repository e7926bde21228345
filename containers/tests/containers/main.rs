//! Integration tests against real packages, images and runtimes.

mod engines;
mod images;
mod runtimes;
mod smoke;
mod support;
mod window;
