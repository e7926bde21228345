//! A difference as an indented outline, ending in its likely causes.

use super::difference::{Change, Difference};
use shipmatrix_model::Digest;
use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

/// The limit on printed parts of one directory, archive or program.
const MAX_PARTS: usize = 25;

impl Display for Difference {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.write_outline(f, "", &mut BTreeSet::new())?;
        for cause in &self.causes {
            write!(f, "\nlikely cause: {cause}")?;
            cause.get_advice().iter().try_for_each(|advice| write!(f, ": {advice}"))?;
        }
        Ok(())
    }
}

/// Names and strings are untrusted, and must not inject terminal escape sequences or line breaks.
fn escape_control_characters(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.into() }).collect()
}

impl Difference {
    fn write_outline(&self, f: &mut Formatter<'_>, indent: &str, shown: &mut BTreeSet<[Digest; 2]>) -> fmt::Result {
        let sizes = match self.sizes {
            [Some(a), Some(b)] if a == b => format!("{a} bytes"),
            [Some(a), Some(b)] => format!("{a} → {b} bytes ({:+})", i128::from(b) - i128::from(a)),
            [Some(size), None] => format!("only in the first, {size} bytes"),
            [None, size] => format!("only in the second, {} bytes", size.unwrap_or_default()),
        };
        let is_repeat = self.programs.is_some_and(|programs| !shown.insert(programs));
        let causes = self.causes.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
        let annotation = match () {
            () if is_repeat => ", as above".into(),
            () if self.parts.is_empty() && !self.sizes.contains(&None) => format!(", {causes}"),
            () => String::new(),
        };
        writeln!(f, "{indent}{}: {sizes}{annotation}", escape_control_characters(&self.name))?;
        if is_repeat {
            return Ok(());
        }
        let indent = format!("{indent}  ");
        for Change { at, values } in &self.changes {
            writeln!(f, "{indent}{}", escape_control_characters(at))?;
            for (sign, value) in ["-", "+"].iter().zip(values) {
                value
                    .iter()
                    .try_for_each(|value| writeln!(f, "{indent}  {sign} {}", escape_control_characters(value)))?;
            }
        }
        if self.more_changes > 0 && !self.changes.is_empty() {
            writeln!(f, "{indent}and {} more changes", self.more_changes)?;
        }
        self.parts.iter().take(MAX_PARTS).try_for_each(|part| part.write_outline(f, &indent, shown))?;
        match self.parts.len().saturating_sub(MAX_PARTS) {
            0 => Ok(()),
            rest => writeln!(f, "{indent}and {rest} more"),
        }
    }
}
