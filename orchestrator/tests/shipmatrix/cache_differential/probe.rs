use std::os::unix::fs::MetadataExt;
use std::{fs, path::Path, process::Command};

/// Runs each `<operation> <path>` line of `/src/probes/<observer>`, and describes the results.
pub fn run_probes(observer: &str) -> String {
    let probes = fs::read_to_string(Path::new("/src/probes").join(observer)).unwrap();
    probes.lines().map(|line| line.split_once(' ').unwrap()).map(|(name, path)| run_probe(name, path)).collect()
}

fn run_probe(operation: &str, relative_path: &str) -> String {
    let path = Path::new("/src/data").join(relative_path);
    let describe_file = |file: fs::Metadata| (file.is_file().then(|| file.len()), file.mode(), file.mtime());
    match operation {
        "read" => format!("{:?}", fs::read(path).ok()),
        "stat" => format!("{:?}", fs::metadata(path).ok().map(describe_file)),
        "lstat" => format!("{:?}", fs::symlink_metadata(path).ok().map(describe_file)),
        "readlink" => format!("{:?}", fs::read_link(path).ok()),
        "list" => {
            let entries = fs::read_dir(path).into_iter().flatten().flatten();
            let mut entries: Vec<_> =
                entries.map(|entry| (entry.file_name(), entry.file_type().unwrap().is_dir())).collect();
            entries.sort();
            format!("{entries:?}")
        }
        "shell" => {
            let script = r#"cd /src/data && find "$0" -type f | sort | xargs -r cat; test -x "$0"; echo $?"#;
            format!("{:?}", Command::new("sh").args(["-c", script, relative_path]).output().unwrap().stdout)
        }
        _ => panic!("unknown operation {operation}"),
    }
}
