use super::*;
use std::io::{BufRead, BufReader, Read};
use std::net::TcpListener;
use std::sync::mpsc::{self, Receiver};

/// Serves one connection per element of `heads`, each a status and optional header lines, with the body `ok`.
/// Returns the server's address and the requests that it receives.
fn start_server(heads: &[&str]) -> (String, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let (sender, receiver) = mpsc::channel();
    let heads: Vec<String> = heads.iter().map(|&head| head.into()).collect();
    std::thread::spawn(move || {
        for (head, stream) in heads.into_iter().zip(listener.incoming().flatten()) {
            let mut reader = BufReader::new(&stream);
            let mut request = String::new();
            while reader.read_line(&mut request).unwrap() > 2 {}
            let length = request.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
            reader.take(length.unwrap_or(0)).read_to_string(&mut request).unwrap();
            sender.send(request).unwrap();
            let response = format!("HTTP/1.1 {head}\r\nContent-Length: 2\r\n\r\nok");
            (&stream).write_all(response.as_bytes()).unwrap();
        }
    });
    (address, receiver)
}

fn create_cache() -> (TempDir, Cache) {
    let directory = tempfile::tempdir().unwrap();
    let cache = Cache::open(directory.path()).unwrap();
    (directory, cache)
}

#[test]
fn redirect_keeps_credentials_only_for_the_same_origin() {
    let (_directory, cache) = create_cache();
    let (storage, storage_requests) = start_server(&["200 OK"]);
    let (origin, origin_requests) =
        start_server(&["301 -\r\nLocation: /moved", &format!("302 -\r\nLocation: http://{storage}/blob")]);
    let response = download_file(&cache, &format!("http://me:p%40ss@{origin}/a b#part"), "").unwrap();
    assert_eq!(fs_err::read(response.get_body_path()).unwrap(), b"ok");
    for path in ["/a%20b", "/moved"] {
        let request = origin_requests.recv().unwrap();
        assert!(request.starts_with(&format!("GET {path} HTTP")), "{request}");
        assert!(request.contains(&format_basic_authorization(b"me", b"p@ss")), "{request}");
    }
    assert!(!storage_requests.recv().unwrap().to_lowercase().contains("authorization"));
}

#[test]
fn temporary_redirect_resends_the_file_body() {
    let (directory, cache) = create_cache();
    let path = directory.path().join("upload");
    fs_err::write(&path, "content").unwrap();
    let (address, requests) = start_server(&["307 -\r\nLocation: /moved", "201 Created"]);
    let url = format!("http://{address}/");
    let response = Request { method: "POST", body: Body::File(&path), ..Request::new(&url) }.send_once(&cache).unwrap();
    assert_eq!(response.status, 201);
    let request = requests.iter().nth(1).unwrap();
    assert!(request.starts_with("POST /moved") && request.ends_with("\r\n\r\ncontent"), "{request}");
}

#[test]
fn transient_status_is_retried_twice_and_the_error_is_redacted() {
    let (_directory, cache) = create_cache();
    let (address, requests) = start_server(&["503 -\r\nRetry-After: 0"; 4]);
    let url = format!("http://me:SECRET@{address}/?key=SECRET");
    assert_eq!(Request::new(&url).send_once(&cache).unwrap().status, 503);
    let error = download_file(&cache, &url, "").err().unwrap();
    assert!(error.message.contains("status 503") && !error.message.contains("SECRET"), "{error}");
    assert_eq!(requests.try_iter().count(), 4);
}

#[test]
fn file_scheme_is_rejected() {
    let (directory, cache) = create_cache();
    let error = download_file(&cache, Url::from_file_path(directory.path()).unwrap().as_str(), "").err().unwrap();
    assert!(error.message.contains("not http or https"), "{error}");
}

#[test]
fn proxy_is_selected_by_scheme_and_no_proxy() {
    let variables = [("HTTPS_PROXY", "secure"), ("all_proxy", "fallback"), ("no_proxy", "a.test, .B.test,10.0.0.0/8")];
    let get_variable = |name: &str| variables.iter().find(|(key, _)| *key == name).map(|(_, value)| value.to_string());
    let select = |url| agent::select_proxy(&Url::parse(url).unwrap(), get_variable);
    assert_eq!(select("https://data.test").unwrap(), "secure");
    assert_eq!(select("http://192.0.2.1").unwrap(), "fallback");
    for url in ["https://a.test", "https://x.a.test", "https://b.test:1", "http://10.1.2.3", "http://localhost"] {
        assert_eq!(select(url), None, "{url}");
    }
}

#[test]
fn loopback_is_detected_from_the_host_only() {
    for url in ["http://localhost/a", "http://127.0.0.1:5000", "http://me:secret@[::1]:80/"] {
        assert!(is_loopback(&Url::parse(url).unwrap()), "{url}");
    }
    for url in ["http://localhost.example/", "http://127.0.0.1@example.org/", "http://example.org/@localhost"] {
        assert!(!is_loopback(&Url::parse(url).unwrap()), "{url}");
    }
}
