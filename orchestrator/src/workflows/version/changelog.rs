//! Finds one version's section in a Markdown changelog.

use cargo_metadata::semver::Version;

struct Heading<'a> {
    level: usize,
    title: &'a str,
    line_index: usize,
    body_index: usize,
}

impl Heading<'_> {
    /// The title's first version, and the number of words before it. A link's target may name other versions.
    fn find_version(&self) -> Option<(usize, Version)> {
        let link_text = self.title.split("](").next().unwrap_or_default();
        let words = link_text
            .split(|character: char| !character.is_alphanumeric() && !".-+".contains(character))
            .filter(|word| !word.is_empty());
        let parse_word = |word: &str| super::parse_version(word.trim_start_matches('V').trim_end_matches('.'));
        words.enumerate().find_map(|(index, word)| Some((index, parse_word(word).ok()?)))
    }

    fn ends_section(&self, section: &Self) -> bool {
        match self.find_version() {
            _ if self.level < section.level => true,
            // Some tools give a patch release the same level as its own subheadings, below that of other releases.
            Some((words_before, _)) => self.level == section.level || words_before == 0,
            None => self.level == section.level && self.level <= 2,
        }
    }
}

fn parse_headings<'a>(lines: &[&'a str]) -> Vec<Heading<'a>> {
    let (mut headings, mut closing_delimiter) = (Vec::new(), None::<&str>);
    for (line_index, text) in lines.iter().enumerate() {
        if let Some(end) = closing_delimiter {
            closing_delimiter = closing_delimiter
                .filter(|_| if end == "-->" { !text.contains(end) } else { !text.trim_start().starts_with(end) });
            continue;
        }
        let trimmed = text.trim();
        let get_leading_run = |marker: char| &trimmed[..trimmed.len() - trimmed.trim_start_matches(marker).len()];
        let next = lines.get(line_index + 1).map_or("", |next| next.trim_end());
        let is_underline = |marker| next.len() > 1 && next.chars().all(|character| character == marker);
        let fence = [get_leading_run('`'), get_leading_run('~')]
            .into_iter()
            .find(|run| run.len() >= 3 && !trimmed[run.len()..].contains(run));
        let hash_count = get_leading_run('#').len();
        if fence.is_some() {
            closing_delimiter = fence;
        } else if trimmed.starts_with("<!--") && !trimmed.contains("-->") {
            closing_delimiter = Some("-->");
        } else if text.starts_with("    ")
            || trimmed.is_empty()
            || trimmed.starts_with("- ")
            || trimmed.starts_with("* ")
        {
            continue;
        } else if (1..=6).contains(&hash_count) && trimmed[hash_count..].starts_with([' ', '\t']) {
            headings.push(Heading {
                level: hash_count,
                title: &trimmed[hash_count..],
                line_index,
                body_index: line_index + 1,
            });
        } else if let Some(level) = ['=', '-'].into_iter().position(is_underline) {
            headings.push(Heading { level: level + 1, title: trimmed, line_index, body_index: line_index + 2 });
        }
    }
    headings
}

/// The `[label]` that a line such as `[label]: https://…` defines.
fn get_defined_label(line: &str) -> Option<&str> {
    line.find("]: ").filter(|_| line.starts_with('[') && !line.starts_with("[^")).map(|end| &line[..=end])
}

/// The text under the version's heading, with the link definitions that it uses. `None` if it is missing or empty.
pub fn find_section(changelog: &str, version: &Version) -> Option<String> {
    let lines: Vec<_> = changelog.trim_start_matches('\u{feff}').lines().collect();
    let headings = parse_headings(&lines);
    // `## 1.2.0` is a better match than an earlier `### Upgraded to Bevy 1.2.0`.
    let rank_heading = |(index, heading): (usize, &Heading)| {
        heading.find_version().filter(|(_, actual)| actual == version).map(|(words_before, _)| (words_before, index))
    };
    let (_, index) = headings.iter().enumerate().filter_map(rank_heading).min()?;
    let start_heading = &headings[index];
    let end = headings[index + 1..]
        .iter()
        .find(|heading| heading.ends_section(start_heading))
        .map_or(lines.len(), |next| next.line_index);
    let mut body = &lines[start_heading.body_index..end.max(start_heading.body_index)];
    while let [rest @ .., last] = body
        && (last.trim().is_empty() || get_defined_label(last).is_some())
    {
        body = rest;
    }
    let first_index = body.iter().position(|line| !line.trim().is_empty())?;
    let text = body[first_index..].join("\n");
    let lowercase_text = text.to_lowercase();
    let is_referenced = |line: &&str| {
        !body.contains(line)
            && get_defined_label(line).is_some_and(|label| lowercase_text.contains(&label.to_lowercase()))
    };
    let definitions: Vec<_> = lines.iter().copied().filter(is_referenced).collect();
    Some(if definitions.is_empty() { text } else { format!("{text}\n\n{}", definitions.join("\n")) })
}
