//! A model that follows a script, served over HTTP on loopback.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::Value;

/// What the model does when it is next asked.
#[derive(Clone, Debug)]
pub enum Turn {
    Shell(String),
    Finish,
}

/// One vendor's streaming API.
pub struct Api {
    /// The end of the path that takes model requests.
    pub path: &'static str,
    /// The server-sent events that play a turn, given the request's number.
    pub events: fn(&Turn, usize) -> Vec<Value>,
}

#[derive(Default)]
struct State {
    script: VecDeque<Turn>,
    requests: Vec<Value>,
}

pub struct Model {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Model {
    /// Runs each of `commands` in turn, and from then on finishes whenever asked.
    pub fn start(api: &'static Api, commands: &[&str]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let model = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            state: Arc::new(Mutex::new(State {
                script: commands.iter().map(|&c| Turn::Shell(c.into())).collect(),
                requests: Vec::new(),
            })),
        };
        let state = model.state.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = state.clone();
                thread::spawn(move || serve(stream, api, &state));
            }
        });
        model
    }

    /// The bodies of the conversation's requests so far.
    pub fn requests(&self) -> Vec<Value> {
        self.state.lock().unwrap().requests.clone()
    }
}

fn serve(mut stream: TcpStream, api: &Api, state: &Mutex<State>) -> io::Result<()> {
    let (path, body) = read_request(&stream)?;
    if !path.ends_with(api.path) {
        return stream.write_all(b"HTTP/1.1 404 Not Found\r\nConnection: close\r\n\r\n");
    }
    let request: Value = serde_json::from_slice(&body)?;
    let mut state = state.lock().unwrap();
    let mut turn = Turn::Finish;
    // A request without tools is the client's own business, such as a title.
    if request["tools"].get(0).is_some() {
        state.requests.push(request);
        turn = state.script.pop_front().unwrap_or(turn);
    }
    let mut reply = String::from(
        "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n",
    );
    for event in (api.events)(&turn, state.requests.len()) {
        let kind = event["type"].as_str().unwrap();
        reply += &format!("event: {kind}\ndata: {event}\n\n");
    }
    stream.write_all(reply.as_bytes())
}

/// The path, without its query, and the body.
fn read_request(stream: &TcpStream) -> io::Result<(String, Vec<u8>)> {
    let mut reader = BufReader::new(stream);
    let head: Vec<String> = (&mut reader)
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .map(|line| line.to_ascii_lowercase())
        .collect();
    let path = head.first().and_then(|line| line.split([' ', '?']).nth(1));
    let length = head
        .iter()
        .find_map(|line| line.strip_prefix("content-length:")?.trim().parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;
    Ok((path.unwrap_or_default().to_owned(), body))
}
