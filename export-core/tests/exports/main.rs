//! Exports of tiny real programs, each checked with a tool that we did not write.

#![cfg(target_os = "linux")]

mod archives;
mod content;
mod determinism;
mod huge;
mod inspect;
mod linux;
mod macos;
mod malformed;
mod output;
mod support;
mod windows;
