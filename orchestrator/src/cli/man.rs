use super::CommandLine;
use super::output::print_line;
use clap::CommandFactory;
use clap_mangen::Man;
use shipmatrix_model::Result;
use std::{io, process::ExitCode};

/// Print the man page
#[derive(clap::Args)]
pub struct Arguments {}

pub fn run_command(_: Arguments, _: bool) -> Result<ExitCode> {
    print_line(render_page().expect("writing to memory does not fail").trim_end());
    Ok(ExitCode::SUCCESS)
}

/// One page, with a section for each command.
fn render_page() -> io::Result<String> {
    let mut root_command = CommandLine::command().disable_help_subcommand(true);
    root_command.build();
    // With no version in the page, a bump does not make the distributed one stale.
    let (man, mut page) = (Man::new(root_command.clone()).source("shipmatrix"), Vec::new());
    for render in [
        Man::render_title,
        Man::render_name_section,
        Man::render_synopsis_section,
        Man::render_options_section,
        Man::render_extra_section,
    ] {
        render(&man, &mut page)?;
    }
    let mut page = String::from_utf8_lossy(&page).replace(".SH EXTRA", ".SH EXIT STATUS");
    for command in root_command.get_subcommands() {
        let (man, mut section) = (Man::new(command.clone()), Vec::new());
        for render in [Man::render_synopsis_section, Man::render_description_section, Man::render_options_section] {
            render(&man, &mut section)?;
        }
        let section = String::from_utf8_lossy(&section).replace("\n.SH ", "\n.SS ");
        page += &format!(".SH SHIPMATRIX {}\n{section}", command.get_name().to_uppercase());
    }
    Ok(page)
}
