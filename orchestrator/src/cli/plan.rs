use super::ProjectArgument;
use super::output::{format_table, print_json, print_line};
use crate::events;
use crate::workflows::project::{PlanSummary, summarize_plan};
use serde_json::json;
use shipmatrix_containers::open_user_cache;
use shipmatrix_model::plan::RowPlan;
use shipmatrix_model::{LOCK_FILE, Result, Size};
use std::process::ExitCode;

/// Show what `build` would do, with every default filled in
#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    project: ProjectArgument,
}

pub fn run_command(arguments: Arguments, as_json: bool) -> Result<ExitCode> {
    let PlanSummary { plan, files, has_lock, content_sizes } =
        summarize_plan(&arguments.project.find_directory()?, &open_user_cache()?)?;
    let (mut table, mut rows) = (Vec::new(), Vec::new());
    for row_plan @ RowPlan { row, .. } in &plan.rows {
        let (file_count, size) = content_sizes[&row.id.get_variant().map(String::from)];
        let expected = match row_plan.blocker.as_ref().map_or(row_plan.smoke_runner.as_ref(), Err) {
            Ok(runner) => format!("{} on {runner}", row.smoke.kind),
            Err(reason) => format!("{}: {}", reason.code, reason.message),
        };
        let mut row_json = json!(row_plan);
        (row_json["content"], row_json["expected"]) = (json!({"files": file_count, "size": size}), json!(expected));
        rows.push(row_json);
        let content = format!("{file_count} files, {}", Size(size));
        table.push(vec![row.id.to_string(), row.targets.join(", "), row.layout.to_string(), content, expected]);
    }

    let (recipe, version, source) = (&plan.recipe, &plan.version, &files.source);
    let steps: Vec<_> = plan.steps.iter().map(|step| step.row.id.as_str()).collect();
    if as_json {
        let source = json!({
            "commit": source.commit, "dirty": source.dirty, "dirtyPaths": source.dirty_paths,
            "tree": source.compute_tree_digest(), "files": source.files.len(),
        });
        print_json(&json!({
            "name": recipe.app.name, "version": version, "source": source, "locked": has_lock,
            "recipe": recipe, "steps": steps, "rows": rows,
        }));
        return Ok(ExitCode::SUCCESS);
    }
    let origin = match &source.commit {
        Some(commit) if source.dirty => format!("commit {commit:.12} with changes"),
        Some(commit) => format!("commit {commit:.12}"),
        None => "uncommitted files".into(),
    };
    let lock_state = if has_lock { "matches" } else { "is missing; `build` will write it" };
    let resolved = toml::to_string(recipe).expect("a recipe is plain data");
    print_line(format_args!("{resolved}\n{} {version}, from {origin}. {LOCK_FILE} {lock_state}.\n", recipe.app.name));
    if let (Some(_), Some(paths)) = (&source.commit, &source.dirty_paths) {
        print_line(events::sanitize_text(&format!("These differ from the commit:{paths}\n")));
    }
    if !steps.is_empty() {
        print_line(format_args!("These add to the content first: {}.\n", steps.join(", ")));
    }
    print_line(format_table(&["Row", "Targets", "Layout", "Content", "Smoke"], table));
    Ok(ExitCode::SUCCESS)
}
