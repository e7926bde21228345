//! A mock of the documented GitHub Releases API on loopback, with fault injection.

use serde_json::{Value, json};
use shipmatrix_model::Digest;
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::SystemTime;

pub const TOKEN: &str = "ghp_aTokenThatMustNotLeak";
pub const REPOSITORY: &str = "studio/game";
/// Smaller than the client's page size, so that every list is paginated.
const PAGE_SIZE: usize = 3;

pub enum Fault {
    /// Responds with this status, header lines and message without handling the request.
    Reject(u16, String, String),
    /// Handles the request, then closes the connection without a response.
    Disconnect,
    /// 502, which leaves an empty asset in the state `starter`.
    BadGateway,
    /// The upload is stored with one byte changed.
    Corrupt,
}

pub struct Asset {
    pub release: usize,
    pub name: String,
    pub state: &'static str,
    pub bytes: Vec<u8>,
}

#[derive(Default)]
pub struct State {
    /// Each annotated tag's commit.
    pub tags: BTreeMap<String, String>,
    /// Indexed by release id.
    pub releases: Vec<Value>,
    pub assets: BTreeMap<usize, Asset>,
    /// A queue; the first fault triggers on a request line that contains its substring.
    pub faults: Vec<(&'static str, Fault)>,
    pub omits_digests: bool,
    pub requests: Vec<(String, SystemTime)>,
    /// The number of uploaded assets each time a draft was published.
    pub asset_counts_at_publication: Vec<usize>,
    api_url: String,
    /// A separate origin, as on GitHub. Downloads are redirected to it and must not carry the token.
    storage_url: String,
}

pub struct MockGitHub(Arc<Mutex<State>>);

struct Request {
    line: String,
    headers: BTreeMap<String, String>,
    body: Vec<u8>,
}

/// A status, header lines and a body.
type HttpResponse = (u16, String, Vec<u8>);

fn create_json_response(status: u16, body: Value) -> HttpResponse {
    (status, String::new(), body.to_string().into())
}

impl MockGitHub {
    pub fn start_server() -> Self {
        let listeners = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [api_url, storage_url] =
            listeners.each_ref().map(|listener| format!("http://{}", listener.local_addr().unwrap()));
        let state = Arc::new(Mutex::new(State { api_url, storage_url, ..State::default() }));
        for (listener, state) in listeners.map(|listener| (listener, state.clone())) {
            thread::spawn(move || {
                listener.incoming().flatten().for_each(|stream| handle_connection(&stream, &state).unwrap_or_default())
            });
        }
        Self(state)
    }

    pub fn lock_state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    /// Makes this server the only publishing destination of `command`.
    pub fn configure_command<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.env("GITHUB_API_URL", &self.lock_state().api_url).env("GITHUB_TOKEN", TOKEN).env_remove("GH_TOKEN");
        command.env_remove("SHIPMATRIX_ITCH").env_remove("SHIPMATRIX_STEAM")
    }

    /// Downloads every asset into `directory` without authentication.
    pub fn download_assets(&self, directory: &str) {
        let state = self.lock_state();
        let downloads =
            state.assets.iter().map(|(id, asset)| (format!("{}/stored/{id}", state.storage_url), asset.name.clone()));
        let downloads: Vec<_> = downloads.collect();
        drop(state);
        for (url, name) in downloads {
            let options = ["--silent", "--fail", "--noproxy", "*", "--create-dirs", "--output"];
            assert!(
                Command::new("curl")
                    .args(options)
                    .args([format!("{directory}/{name}"), url])
                    .status()
                    .unwrap()
                    .success()
            );
        }
    }

    /// Returns the non-GET request lines received since the last call.
    pub fn take_mutating_requests(&self) -> Vec<String> {
        let requests = std::mem::take(&mut self.lock_state().requests).into_iter();
        requests.map(|(line, _)| line).filter(|line| !line.starts_with("GET")).collect()
    }
}

fn handle_connection(mut stream: &TcpStream, state: &Mutex<State>) -> Option<()> {
    let mut reader = BufReader::new(stream);
    let header_lines: Vec<_> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let fields = header_lines.iter().filter_map(|line| line.split_once(": "));
    let headers: BTreeMap<_, _> = fields.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
    let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body).ok()?;
    let request = Request { line: header_lines.first()?.rsplit_once(' ')?.0.into(), headers, body };

    let mut state = state.lock().unwrap();
    state.requests.push((request.line.clone(), SystemTime::now()));
    let is_fault_triggered = state.faults.first().is_some_and(|(substring, _)| request.line.contains(substring));
    let (status, headers, body) = match is_fault_triggered.then(|| state.faults.remove(0).1) {
        Some(Fault::Reject(status, headers, message)) => {
            (status, headers, json!({"message": message}).to_string().into())
        }
        Some(Fault::Disconnect) => {
            state.route_request(request);
            return Some(());
        }
        Some(Fault::BadGateway) => {
            state.route_request(Request { body: Vec::new(), ..request });
            state.assets.last_entry()?.get_mut().state = "starter";
            (502, String::new(), b"<html>Bad Gateway</html>".into())
        }
        Some(Fault::Corrupt) => state.route_request(Request { body: [b"?", &request.body[1..]].concat(), ..request }),
        None => state.route_request(request),
    };
    write!(stream, "HTTP/1.1 {status} -\r\n{headers}Content-Length: {}\r\nConnection: close\r\n\r\n", body.len())
        .ok()?;
    stream.write_all(&body).ok()
}

impl State {
    fn route_request(&mut self, Request { line, headers, body }: Request) -> HttpResponse {
        let (method, target) = line.split_once(' ').unwrap();
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let get_parameter = |name: &str| query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
        let get_header = |name: &str| headers.get(name).map_or("", String::as_str);
        let not_found = create_json_response(404, json!({"message": "Not Found"}));
        if let Some(id) = path.strip_prefix("/stored/") {
            let status = if get_header("authorization").is_empty() { 200 } else { 400 };
            return (status, String::new(), self.assets[&id.parse().unwrap()].bytes.clone());
        }
        if get_header("authorization") != format!("Bearer {TOKEN}") || get_header("user-agent").is_empty() {
            return create_json_response(401, json!({"message": "Bad credentials"}));
        }
        let Some(endpoint) = path.strip_prefix(&format!("/repos/{REPOSITORY}/")) else { return not_found };
        let base_url = format!("{}/repos/{REPOSITORY}", self.api_url);
        let create_page_response = |all_items: Vec<Value>| {
            let page_number: usize = get_parameter("page").map_or(1, |page_number| page_number.parse().unwrap());
            let format_link =
                |page_number, relation| format!("<{base_url}/{endpoint}?page={page_number}>; rel=\"{relation}\"");
            let next_link = if page_number * PAGE_SIZE < all_items.len() {
                format!(", {}", format_link(page_number + 1, "next"))
            } else {
                String::new()
            };
            let items: Vec<_> = all_items.into_iter().skip((page_number - 1) * PAGE_SIZE).take(PAGE_SIZE).collect();
            (200, format!("Link: {}{next_link}\r\n", format_link(1, "first")), json!(items).to_string().into())
        };
        let id = endpoint.split('/').find_map(|part| part.parse().ok()).unwrap_or(0);
        match (method, &endpoint.split('/').collect::<Vec<_>>()[..]) {
            ("GET", ["git", "ref", "tags", tag]) if self.tags.contains_key(*tag) => create_json_response(
                200,
                json!({"object": {"type": "tag", "sha": "0".repeat(40), "url": format!("{base_url}/git/tags/{tag}")}}),
            ),
            ("GET", ["git", "tags", tag]) => {
                create_json_response(200, json!({"object": {"type": "commit", "sha": self.tags[*tag], "url": ""}}))
            }
            ("GET", ["releases"]) => create_page_response(self.releases.iter().rev().cloned().collect()),
            ("POST", ["releases"]) => {
                create_json_response(201, self.add_release(serde_json::from_slice(&body).unwrap()))
            }
            ("PATCH", ["releases", _]) => {
                let changes: serde_json::Map<_, _> = serde_json::from_slice(&body).unwrap();
                self.releases[id].as_object_mut().unwrap().extend(changes);
                self.asset_counts_at_publication
                    .extend((self.releases[id]["draft"] == false).then_some(self.assets.len()));
                create_json_response(200, self.releases[id].clone())
            }
            ("GET", ["releases", _, "assets"]) => create_page_response(
                self.assets
                    .iter()
                    .filter(|(_, asset)| asset.release == id)
                    .map(|(id, _)| self.serialize_asset(*id))
                    .collect(),
            ),
            ("POST", ["releases", _, "assets"])
                if !get_header("content-type").is_empty() && !get_header("content-length").is_empty() =>
            {
                let name = get_parameter("name").unwrap().replace('+', ".").replace("%2B", "+");
                if self.assets.values().any(|asset| asset.release == id && asset.name == name) {
                    let errors = json!([{"resource": "ReleaseAsset", "code": "already_exists", "field": "name"}]);
                    return create_json_response(422, json!({"message": "Validation Failed", "errors": errors}));
                }
                let asset_id = self.assets.last_key_value().map_or(1, |(last_id, _)| last_id + 1);
                self.assets.insert(asset_id, Asset { release: id, name, state: "uploaded", bytes: body });
                create_json_response(201, self.serialize_asset(asset_id))
            }
            ("GET", ["releases", "assets", _]) if get_header("accept") == "application/octet-stream" => {
                (302, format!("Location: {}/stored/{id}\r\n", self.storage_url), Vec::new())
            }
            ("DELETE", ["releases", "assets", _]) if self.assets.remove(&id).is_some() => {
                (204, String::new(), Vec::new())
            }
            _ => not_found,
        }
    }

    pub fn add_release(&mut self, fields: serde_json::Map<String, Value>) -> Value {
        let url = format!("{}/repos/{REPOSITORY}/releases/{}", self.api_url, self.releases.len());
        let mut release = json!({
            "url": url, "html_url": format!("{url}/page"), "assets_url": format!("{url}/assets"),
            "upload_url": format!("{url}/assets{{?name,label}}"), "draft": false, "prerelease": false, "body": null,
        });
        release.as_object_mut().unwrap().extend(fields);
        self.releases.push(release.clone());
        release
    }

    fn serialize_asset(&self, id: usize) -> Value {
        let Asset { name, state, bytes, .. } = &self.assets[&id];
        let digest = (!self.omits_digests).then(|| format!("sha256:{}", Digest::from_bytes(bytes)));
        let url = format!("{}/repos/{REPOSITORY}/releases/assets/{id}", self.api_url);
        json!({"url": url, "name": name, "state": state, "size": bytes.len(), "digest": digest})
    }
}
