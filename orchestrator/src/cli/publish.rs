use super::output::{format_table, print_json, print_line};
use super::progress::create_progress;
use crate::events::{self};
use crate::publishers::{Destinations, github, itch, steam};
use crate::release_directory::signature::PublicKey;
use crate::workflows::publish::{PublishOptions, publish_release};
use shipmatrix_model::Result;
use std::{path::PathBuf, process::ExitCode};

/// Verify a release, then upload it to GitHub Releases, itch.io or Steam
#[derive(clap::Args)]
pub struct Arguments {
    /// A release directory, or its MATRIX.json
    release: PathBuf,
    /// List each file and its destination, and upload nothing
    #[arg(long)]
    dry_run: bool,
    /// Require a signature by this minisign public key: its file, or the key itself
    #[arg(long, value_name = "PUBLIC_KEY")]
    key: Option<String>,
    /// Publish a release from which `build --row` omitted rows
    #[arg(long)]
    allow_partial: bool,

    /// Publish to this repository's releases, with the token in GH_TOKEN or GITHUB_TOKEN
    #[arg(long, help_heading = "GitHub", value_name = "OWNER/REPO", env = "SHIPMATRIX_GITHUB")]
    github: Option<String>,
    /// The API URL, for GitHub Enterprise
    #[arg(long, help_heading = "GitHub", value_name = "URL", env = "GITHUB_API_URL", hide_env_values = true)]
    #[arg(default_value = "https://api.github.com")]
    github_api: String,
    /// The tag, which must be pushed and point to the release's commit [default: the version's, with or without v]
    #[arg(long, help_heading = "GitHub")]
    tag: Option<String>,
    /// Also upload the symbols archives, which contain PDBs and unstripped engines
    #[arg(long, help_heading = "GitHub", requires = "github")]
    symbols: bool,
    /// A Markdown file of release notes [default: those in the release's commit]
    #[arg(long, help_heading = "GitHub", value_name = "FILE")]
    notes: Option<PathBuf>,
    /// A clone that has the release's commit, for its notes and tag
    #[arg(long, help_heading = "GitHub", value_name = "DIR", default_value = ".")]
    source: PathBuf,

    /// Push to this game with butler
    #[arg(long, help_heading = "itch.io", value_name = "USER/GAME", env = "SHIPMATRIX_ITCH")]
    itch: Option<String>,
    /// Push only this row; repeatable
    #[arg(long = "itch-row", help_heading = "itch.io", value_name = "ID", requires = "itch")]
    itch_rows: Vec<String>,

    /// Upload a build of this app with steamcmd
    #[arg(long, help_heading = "Steam", value_name = "APP_ID", env = "SHIPMATRIX_STEAM")]
    #[arg(requires_all = ["depots", "steam_user"])]
    steam: Option<u32>,
    /// The depot of a row
    #[arg(long = "steam-depot", help_heading = "Steam", value_name = "ROW=DEPOT_ID", env = "SHIPMATRIX_STEAM_DEPOTS")]
    #[arg(value_delimiter = ',')]
    depots: Vec<String>,
    /// The build account, for which steamcmd must have a cached login
    #[arg(long, help_heading = "Steam", value_name = "USER", env = "SHIPMATRIX_STEAM_USER")]
    steam_user: Option<String>,
    /// Set the build live on this beta branch
    #[arg(long, help_heading = "Steam", value_name = "BRANCH", env = "SHIPMATRIX_STEAM_BRANCH")]
    steam_branch: Option<String>,
}

pub fn run_command(arguments: Arguments, as_json: bool) -> Result<ExitCode> {
    let Arguments { github_api: api_url, tag, symbols: include_symbols, itch_rows: row_ids, depots, .. } = arguments;
    // CI sets an undefined variable to the empty string.
    let [repository, game] = [arguments.github, arguments.itch].map(|value| value.filter(|name| !name.is_empty()));
    let (steam_account, branch) = (arguments.steam.zip(arguments.steam_user), arguments.steam_branch);
    let destinations = Destinations {
        github: repository.map(|repository| github::Options {
            repository,
            api_url,
            tag,
            notes: String::new(),
            include_symbols,
        }),
        itch: game.map(|game| itch::Options { game, row_ids }),
        steam: steam_account.map(|(app_id, user)| steam::Options { app_id, depots, user, branch }),
    };
    let options = PublishOptions {
        release_path: arguments.release,
        public_key: arguments.key.as_deref().map(PublicKey::from_argument).transpose()?,
        allow_partial: arguments.allow_partial,
        dry_run: arguments.dry_run,
        notes_file: arguments.notes,
        source_directory: arguments.source,
    };
    let report = publish_release(&options, destinations, &create_progress(false), |location| {
        if !as_json {
            print_line(format_args!("published: {}", events::join_lines(location)));
        }
    })?;
    if as_json {
        print_json(&report);
    } else if report.dry_run {
        let lines = report
            .files
            .iter()
            .map(|upload| vec![events::join_lines(&upload.file), events::join_lines(&upload.destination)]);
        print_line(format_table(&["File", "Destination"], lines));
        report.texts.iter().for_each(|text| print_line(format_args!("\n{}", events::sanitize_text(text.trim_end()))));
    }
    Ok(ExitCode::SUCCESS)
}
