//! Runs the real server, on loopback, and asks it as renderers and as faulty clients do.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::Value;

const SHOT: &str = r##"
frames = [1, 200]
set.mesh = "stock:square"
[cast.town]
bodies = ["stock:people#ada"]
clips = ["stock:clips#walk", "stock:clips#idle", "stock:clips#st*"]
colors = { top = ["#c02020", "#2040c0"] }
[[group]]
name = "east"
count = 30
place = { box = [[-4, 0, 8], [4, 0, 18]] }
cue = [{ go_to = [20, 0, 12], within = 3 }]
[camera]
position = [0, 1.6, 21]
look_at = [0, 1, 12]
[render]
size = [96, 54]
samples = 2
exr = true
"##;

fn walla(folder: &Path, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_walla"));
    command.current_dir(folder).args(line.split(' ')).env_remove("WALLA_TOKEN");
    command
}

/// What a command that has to fail says.
fn refusal(folder: &Path, line: &str) -> String {
    let output = walla(folder, line).output().unwrap();
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

struct Served {
    child: Child,
    address: String,
}

impl Served {
    fn start(folder: &Path, options: &str) -> Self {
        let line = format!("serve shot.toml --listen 0 --json{options}");
        let mut child = walla(folder, &line).stdout(Stdio::piped()).spawn().unwrap();
        let said = serde_json::Deserializer::from_reader(child.stdout.take().unwrap()).into_iter::<Value>().next();
        let address = said.unwrap().unwrap()["url"].as_str().unwrap().replace("http://", "");
        Self { child, address }
    }

    fn connect(&self, request: &[u8]) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.write_all(request).unwrap();
        stream
    }

    /// The status, and the rest of the reply.
    fn send(&self, request: impl AsRef<[u8]>) -> (u16, Vec<u8>) {
        let (mut stream, mut reply) = (self.connect(request.as_ref()), Vec::new());
        stream.shutdown(std::net::Shutdown::Write).and_then(|()| stream.read_to_end(&mut reply)).unwrap();
        let body = reply.windows(4).position(|four| four == b"\r\n\r\n").unwrap() + 4;
        (std::str::from_utf8(&reply[9..12]).unwrap().parse().unwrap(), reply.split_off(body))
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn post(route: &str, body: &str) -> String {
    format!("POST /v1/{route} HTTP/1.1\r\nContent-Length: {}\r\n\r\n{body}", body.len())
}

fn get(route: &str, headers: &str) -> String {
    format!("GET /v1/{route} HTTP/1.1\r\n{headers}\r\n")
}

fn a_served_frame_is_the_local_one(folder: &Path, served: &Served) {
    for line in ["-o here".into(), format!("-o there --work nothing --server {}", served.address)] {
        let output = walla(folder, &format!("render shot.toml --frames 7-8 {line}")).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }
    for name in ["shot.0007.exr", "shot.0008.exr", "shot.0008.png"] {
        let [here, there] = ["here", "there"].map(|place| std::fs::read(folder.join(place).join(name)).unwrap());
        assert!(here == there, "{name}");
    }
    assert!(!folder.join("nothing/shot.walla").exists());
    let late = refusal(folder, &format!("render shot.toml --with frames=[900,901] --server {}", served.address));
    assert!(late.contains("has frames 1-200 at 24 a second, and this render needs 900-901"), "{late}");
}

fn faulty_requests_are_refused(served: &Served) {
    let many = format!(r#"{{"agents": {:?}, "frames": [1]}}"#, vec![0; 65_537]);
    let faults = [
        (400, "not an HTTP", "\u{1}\u{2} nonsense\r\n\r\n".into()),
        (400, "cut short", "GET /v1/cro".into()),
        (400, "cut short", "POST /v1/pose HTTP/1.1\r\nContent-Length: 9\r\n\r\n{".into()),
        (400, "one whole number", "POST /v1/pose HTTP/1.1\r\nContent-Length: -1\r\n\r\n".into()),
        (400, "line 1 column", post("pose", r#"{"agents": [0"#)),
        (400, "unknown field `lod`", post("deform", r#"{"agents": [0], "frames": [1], "lod": 1}"#)),
        (400, "needs a list", post("deform", r#"{"agents": [0]}"#)),
        (400, "an ID such as", post("pose", r#"{"agents": [-1], "frames": [1]}"#)),
        (400, "not a frame", post("pose", r#"{"agents": [0], "frames": [1e300]}"#)),
        (400, "0 to 4", post("deform", r#"{"agents": [0], "frames": [1], "level": 5}"#)),
        (403, "localhost", get("crowd", "Host: example.test\r\n")),
        (404, "has 30 agents", post("looks", r#"{"agents": ["east_30"]}"#)),
        (404, "number 30", post("bounds", r#"{"agents": [30], "frames": [1]}"#)),
        (404, "no part", get("topology/9/0/0", "")),
        (404, "there is no", get("images/99999999999999999999", "")),
        (404, "there is no", get("../../etc", "")),
        (405, "takes POST", get("deform", "")),
        (411, "chunked", "POST /v1/pose HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n".into()),
        (412, "another cache", get("crowd", "If-Match: \"0\"\r\n")),
        (413, "1048576 bytes", post("pose", &" ".repeat(3 << 20))),
        (413, "1048576 bytes", "POST /v1/pose HTTP/1.1\r\nContent-Length: 99999999999999999999999\r\n\r\n".into()),
        (413, "65536 agents", post("deform", &many)),
        (413, "16 frames", post("deform", &format!(r#"{{"agents": [0], "frames": {:?}}}"#, [1; 17]))),
        (431, "head", get("crowd", &format!("Long: {}\r\n", "a".repeat(20_000)))),
    ];
    for (wanted, words, request) in faults {
        let (status, body) = served.send(&request);
        let said: Value = serde_json::from_slice(&body).unwrap();
        assert!(status == wanted && said["error"].as_str().unwrap().contains(words), "{request:.80}: {status} {said}");
    }
}

fn slow_clients_hold_up_nobody(served: &Served) {
    let gigabytes = post("deform", &format!(r#"{{"agents": {:?}, "frames": [1, 2]}}"#, vec![0; 20_000]));
    let mut stalled: Vec<_> =
        (0..8).flat_map(|_| [served.connect(gigabytes.as_bytes()), served.connect(b"GET /")]).collect();
    stalled.iter_mut().step_by(2).for_each(|stream| stream.read_exact(&mut [0; 100]).unwrap());
    for _ in 0..50 {
        let (status, body) = served.send(post("looks", r#"{"agents": ["east_3", 4]}"#));
        assert_eq!((status, &serde_json::from_slice::<Value>(&body).unwrap()[1]["id"]), (200, &"east_4".into()));
    }
}

fn a_server_that_dies_is_named(folder: &Path, served: Served) {
    let line = format!("render shot.toml -o cut --server {}", served.address);
    let mut render = walla(folder, &line).stderr(Stdio::piped()).spawn().unwrap();
    while !folder.join("cut/shot.0002.png").exists() {
        assert!(render.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    let wanted = format!("error: the server at http://{} has stopped answering", served.address);
    drop(served);
    let said: Vec<_> = BufReader::new(render.stderr.take().unwrap()).lines().map(Result::unwrap).collect();
    assert!(render.wait().unwrap().code() == Some(1) && said.iter().any(|line| line.starts_with(&wanted)), "{said:?}");
    assert!(refusal(folder, &line).contains("does not answer"));
}

fn a_token_is_needed_beyond_loopback_and_then_by_all(folder: &Path) {
    assert!(refusal(folder, "serve out/shot.walla --listen 0.0.0.0:0").contains("needs a token"));
    let served = Served::start(folder, " --token sesame");
    let statuses = ["", "Authorization: Bearer sesam\r\n", "authorization: bearer sesame\r\n"];
    assert_eq!(statuses.map(|header| served.send(get("crowd", header)).0), [401, 401, 200]);
    let line = format!("render shot.toml --frames 1 --server http://{}/", served.address);
    assert!(refusal(folder, &line).contains("WALLA_TOKEN"));
    assert!(walla(folder, &line).env("WALLA_TOKEN", "sesame").output().unwrap().status.success());
}

/// They are one test so that they share one prepared cast.
#[test]
fn the_server_gives_the_same_frames_and_outlives_faulty_clients() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("shot.toml"), SHOT).unwrap();
    let served = Served::start(folder.path(), " --threads 1");
    faulty_requests_are_refused(&served);
    slow_clients_hold_up_nobody(&served);
    a_served_frame_is_the_local_one(folder.path(), &served);
    a_server_that_dies_is_named(folder.path(), served);
    a_token_is_needed_beyond_loopback_and_then_by_all(folder.path());
}
