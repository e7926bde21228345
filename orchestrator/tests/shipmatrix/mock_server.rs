//! A mock HTTP server on loopback.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread;

pub enum Response {
    /// The content of the file, or 404 if it does not exist.
    File(PathBuf),
    /// The status and any header lines, then the body.
    Text(String, String),
}

pub struct MockServer {
    /// `127.0.0.1:<port>`.
    pub address: String,
    paths: Arc<Mutex<Vec<String>>>,
}

impl MockServer {
    /// `handler` receives each request's path and headers. The server runs until the test process exits.
    pub fn start_server(handler: impl Fn(&str, &str) -> Response + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { address: listener.local_addr().unwrap().to_string(), paths: Arc::default() };
        let paths = server.paths.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
                let head = lines.collect::<Vec<_>>().join("\n");
                let path = head.split(' ').nth(1).unwrap_or_default().replace("%20", " ");
                paths.lock().unwrap().push(path.clone());
                let _ = send_response(&stream, handler(&path, &head));
            }
        });
        server
    }

    pub fn serve_directory(directory: impl Into<PathBuf>) -> Self {
        let directory = directory.into();
        Self::start_server(move |path, _| Response::File(directory.join(&path[1..])))
    }

    pub fn get_url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Returns the paths requested since the last call.
    pub fn take_requests(&self) -> Vec<String> {
        std::mem::take(&mut self.paths.lock().unwrap())
    }
}

fn send_response(mut stream: &TcpStream, response: Response) -> io::Result<()> {
    let format_head =
        |status: &str, size| format!("HTTP/1.1 {status}\r\nContent-Length: {size}\r\nConnection: close\r\n\r\n");
    match response {
        Response::Text(status, body) => write!(stream, "{}{body}", format_head(&status, body.len() as u64)),
        Response::File(path) => match File::open(path) {
            Ok(mut file) => {
                stream.write_all(format_head("200 OK", file.metadata()?.len()).as_bytes())?;
                io::copy(&mut file, &mut stream).map(drop)
            }
            Err(_) => stream.write_all(format_head("404 Not Found", 0).as_bytes()),
        },
    }
}
