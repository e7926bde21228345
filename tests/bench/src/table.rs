//! Formats the rows of the result table.

use crate::measure::{Usage, compute_median, format_seconds};

pub type Row = String;

/// `cells` are the case, shipmatrix's measurement, the baseline's, their ratio, the CPU time ratio, and the goal.
pub fn format_row(cells: [&str; 6]) -> Row {
    format!("| {} |", cells.join(" | "))
}

/// The usage of shipmatrix and of the baseline in each repetition.
pub struct PairedRuns(pub Vec<(Usage, Usage)>);

impl PairedRuns {
    pub fn compute_median(&self, metric: impl Fn(Usage, Usage) -> f64) -> f64 {
        compute_median(self.0.iter().map(|&(subject, baseline)| metric(subject, baseline)).collect())
    }

    pub fn to_row(&self, case: &str, baseline_name: &str, goal: &str) -> Row {
        let time = format_seconds(self.compute_median(|subject, _| subject.wall));
        let baseline_time = format_seconds(self.compute_median(|_, baseline| baseline.wall));
        let wall_ratio = format!("{:.1}×", self.compute_median(|subject, baseline| baseline.wall / subject.wall));
        let cpu_ratio = format!("{:.1}×", self.compute_median(|subject, baseline| baseline.cpu / subject.cpu));
        format_row([case, &time, &format!("{baseline_name} {baseline_time}"), &wall_ratio, &cpu_ratio, goal])
    }
}
