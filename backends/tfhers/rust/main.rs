//! Plays the client and the server, in one go or step by step through files.

use std::error::Error;
use std::fs::{File, OpenOptions};
use std::io::{BufReader, BufWriter, Write};
use std::process::ExitCode;

use circuit::driver::Value;
use circuit::{client, server};
use tfhe::shortint::{Ciphertext, ClientKey, ServerKey};

type Outcome<T> = Result<T, Box<dyn Error>>;
type Stored = Vec<(Vec<i64>, Vec<Ciphertext>)>;

const USAGE: &str = "usage, with each ARGUMENT a number or a list such as 1,2,3:
  circuit run ARGUMENT...                         everything in one process
  circuit keygen CLIENT_KEY SERVER_KEY            on the client
  circuit encrypt CLIENT_KEY INPUT ARGUMENT...    on the client
  circuit evaluate SERVER_KEY INPUT OUTPUT        on the server
  circuit decrypt CLIENT_KEY OUTPUT               on the client";

fn parse(arguments: &[&str]) -> Outcome<Vec<Vec<i64>>> {
    if arguments.len() != server::ARGUMENTS.len() {
        let names: Vec<_> = server::ARGUMENTS.iter().map(|port| port.name).collect();
        return Err(format!("the function takes {} arguments: {}", names.len(), names.join(" ")).into());
    }
    let mut parsed = Vec::new();
    for (text, port) in arguments.iter().zip(server::ARGUMENTS) {
        let words = text.split([',', ' ', '[', ']']).filter(|word| !word.is_empty());
        let integers = words.map(str::parse).collect::<Result<Vec<i128>, _>>();
        let fits = |n: &i128| (-1 << (port.width - 1)..1 << port.width).contains(n);
        match integers {
            Ok(list) if list.len() == port.count && list.iter().all(fits) => {
                parsed.push(list.iter().map(|&n| n as i64).collect())
            }
            _ => return Err(format!("{} needs {} integers of {} bits", port.name, port.count, port.width).into()),
        }
    }
    Ok(parsed)
}

fn encrypt(key: &ClientKey, arguments: Vec<Vec<i64>>) -> Vec<Value> {
    let ports = server::ARGUMENTS.iter().zip(arguments);
    ports
        .map(|(port, integers)| match port.secret {
            true => Value { secret: client::encrypt(key, &integers, port.width), ..Value::default() },
            false => Value { public: integers, ..Value::default() },
        })
        .collect()
}

fn show(key: &ClientKey, results: &[Value]) {
    for (port, value) in server::RESULTS.iter().zip(results) {
        match port.secret {
            true => println!("{:?}", client::decrypt(key, &value.secret, port.width)),
            false => println!("{:?}", value.public),
        }
    }
}

fn open(path: &str) -> Outcome<BufReader<File>> {
    Ok(BufReader::new(File::open(path).map_err(|error| format!("{path}: {error}"))?))
}

/// A key is for its owner alone, and never replaces another: what that one encrypted would be lost.
fn create_key(path: &str) -> Outcome<BufWriter<File>> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.write(true).create_new(true).open(path);
    Ok(BufWriter::new(file.map_err(|error| format!("{path}: {error}"))?))
}

fn load(path: &str, count: usize) -> Outcome<Vec<Value>> {
    let stored: Stored = bincode::deserialize_from(open(path)?)?;
    if stored.len() != count {
        return Err(format!("{path} holds {} values, not {count}", stored.len()).into());
    }
    Ok(stored.into_iter().map(|(public, secret)| Value { public, secret }).collect())
}

fn store(path: &str, values: Vec<Value>) -> Outcome<()> {
    let stored: Stored = values.into_iter().map(|value| (value.public, value.secret)).collect();
    Ok(std::fs::write(path, bincode::serialize(&stored)?)?)
}

fn dispatch(words: &[&str]) -> Outcome<()> {
    match *words {
        ["run", ref arguments @ ..] => {
            let arguments = parse(arguments)?;
            let (client_key, server_key) = client::generate_keys();
            show(&client_key, &server::evaluate(&server_key, &encrypt(&client_key, arguments)));
        }
        ["keygen", client_path, server_path] => {
            let (mut client_file, mut server_file) = (create_key(client_path)?, create_key(server_path)?);
            let (client_key, server_key) = client::generate_keys();
            bincode::serialize_into(&mut client_file, &client_key)?;
            bincode::serialize_into(&mut server_file, &server_key)?;
            client_file.flush()?;
            server_file.flush()?;
        }
        ["encrypt", key, input, ref arguments @ ..] => {
            store(input, encrypt(&bincode::deserialize_from(open(key)?)?, parse(arguments)?))?
        }
        ["evaluate", key, input, output] => {
            let key: ServerKey = bincode::deserialize_from(open(key)?)?;
            store(output, server::evaluate(&key, &load(input, server::ARGUMENTS.len())?))?
        }
        ["decrypt", key, output] => {
            show(&bincode::deserialize_from(open(key)?)?, &load(output, server::RESULTS.len())?)
        }
        _ => return Err(USAGE.into()),
    }
    Ok(())
}

fn main() -> ExitCode {
    let words: Vec<String> = std::env::args().skip(1).collect();
    match dispatch(&words.iter().map(String::as_str).collect::<Vec<_>>()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
