//! An engine that runs the subcommand in its arguments. `check` tests its own launcher and an older one.
#![windows_subsystem = "windows"]

use std::io::Read;
use std::os::windows::process::CommandExt;
use std::process::{self, Command, Stdio};
use std::{env, fs, ptr, thread, time::Duration};

const DETACHED_PROCESS: u32 = 8;

#[link(name = "user32")]
unsafe extern "system" {
    fn FindWindowA(class: *const u8, title: *const u8) -> *const u8;
}

fn main() {
    let arguments: Vec<_> = env::args().skip(1).collect();
    match arguments[0].as_str() {
        "check" => check_launchers(),
        "echo" => print!("{:?}", &arguments[1..]),
        "exit" => process::exit(arguments[1].parse().unwrap()),
        "write" => fs::write(&arguments[1], &arguments[2]).unwrap(),
        "save" => fs::write("slot", &arguments[1]).unwrap(),
        "load" => print!("{}", fs::read_to_string("slot").unwrap_or_default()),
        "erase" => fs::remove_file("slot").unwrap(),
        "greet" => print!("{}", fs::read_to_string("assets/hello.txt").unwrap().trim()),
        "read" => print!("{}", fs::read_to_string(&arguments[1]).unwrap().trim()),
        _ => {
            println!();
            thread::sleep(Duration::MAX)
        }
    }
}

fn check_launchers() {
    // Allows creating windows without a display.
    Command::new("reg").args(["add", r"HKCU\Software\Wine\Drivers", "/v", "Graphics", "/d", "null"]).output().unwrap();
    let (old_launcher, new_launcher) = (r"assets\old.exe", &env::var("SHIPMATRIX_PAYLOAD").unwrap());
    let home = env::temp_dir().join("Spieler é");
    let create_launch_command = |launcher: &str, arguments: &[&str]| {
        let mut command = Command::new(launcher);
        command.args(arguments).env("SHIPMATRIX_HOME", &home).stdin(Stdio::null()).stdout(Stdio::piped());
        command
    };
    let capture_stdout = |launcher, arguments: &[&str]| {
        String::from_utf8(create_launch_command(launcher, arguments).output().unwrap().stdout).unwrap()
    };
    let spawn_detached = |mut command: Command| {
        command.stdout(Stdio::null()).stderr(Stdio::null()).creation_flags(DETACHED_PROCESS).spawn().unwrap()
    };
    let read_log = || fs::read_to_string(home.join(r"com.example.tiny\logs\output.log")).unwrap();

    assert!(capture_stdout(old_launcher, &["--info"]).contains("com.example.tiny") && !home.exists());
    for child in Vec::from_iter((0..20).map(|_| create_launch_command(old_launcher, &["greet"]).spawn().unwrap())) {
        assert_eq!(child.wait_with_output().unwrap().stdout, b"hello");
    }
    let special_arguments = ["a b", "", "\"quoted\"", r"end\", "%PATH% é", "--info"];
    assert_eq!(
        capture_stdout(old_launcher, &[&["echo"], &special_arguments[..]].concat()),
        format!("{special_arguments:?}")
    );
    assert_eq!(create_launch_command(old_launcher, &["exit", "70000"]).status().unwrap().code(), Some(70000));
    assert!(
        spawn_detached(create_launch_command(old_launcher, &["echo", "unseen"])).wait().unwrap().success()
            && read_log().contains("unseen")
    );

    // The new version starts while the old version is running.
    capture_stdout(old_launcher, &["save", "level 3"]);
    let mut running_child = create_launch_command(old_launcher, &["hang"]).spawn().unwrap();
    let mut output = running_child.stdout.take().unwrap();
    output.read_exact(&mut [0]).unwrap();
    assert_eq!(capture_stdout(new_launcher, &["greet"]), "updated");
    assert_eq!(capture_stdout(new_launcher, &["load"]), "level 3");
    capture_stdout(new_launcher, &["erase"]);
    assert_eq!(capture_stdout(new_launcher, &["load"]), "");
    // The pipe closes only if the engine terminates with its launcher.
    running_child.kill().unwrap();
    output.read_to_end(&mut Vec::new()).unwrap();
    capture_stdout(new_launcher, &["save", "level 4"]);
    assert_eq!(capture_stdout(old_launcher, &["load"]), "level 4");

    // Relative paths resolve against the caller's directory, and a deleted payload file is restored.
    capture_stdout(new_launcher, &["write", "out.txt", "result"]);
    assert_eq!(fs::read_to_string("out.txt").unwrap(), "result");
    assert_eq!(capture_stdout(new_launcher, &["read", "out.txt"]), "result");
    let payload_file =
        std::path::Path::new(capture_stdout(new_launcher, &["--print-dir"]).trim()).join("assets/hello.txt");
    fs::remove_file(&payload_file).unwrap();
    capture_stdout(new_launcher, &["load"]);
    assert!(payload_file.exists());

    let mut corrupted = fs::read(new_launcher).unwrap();
    let offset = corrupted.windows(9).position(|bytes| bytes == b"updatedMZ").unwrap();
    corrupted[offset] ^= 1;
    fs::write("damaged.exe", corrupted).unwrap();
    let mut command = create_launch_command(r".\damaged.exe", &["echo"]);
    let rejection = command.env("SHIPMATRIX_HOME", home.join("other")).output().unwrap();
    assert_eq!(rejection.status.code(), Some(125));
    assert!(String::from_utf8(rejection.stderr).unwrap().contains("assets/hello.txt does not match"));
    let mut dialog_process = spawn_detached(command);
    // SAFETY: the title ends in NUL.
    while unsafe { FindWindowA(ptr::null(), b"tiny\0".as_ptr()) }.is_null() {
        assert!(dialog_process.try_wait().unwrap().is_none(), "the launcher exited without showing a message box");
        thread::sleep(Duration::from_millis(50));
    }
    println!("all checks passed");
}
