//! One timed evaluation for fhelab. Standard input has a line with the number of repeats, a line of bits or
//! public integers for each argument, and then the keys of an earlier run, if any. Standard output has a line
//! of JSON, and then the keys if they are new: they only ever pass through pipes.

use std::error::Error;
use std::io::{self, BufRead, BufWriter, Read, Write};
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use circuit::driver::{Value, BOOTSTRAPS};
use circuit::{client, server};

fn main() -> Result<(), Box<dyn Error>> {
    std::thread::spawn(|| loop {
        std::thread::sleep(Duration::from_millis(200));
        if writeln!(io::stderr(), "bootstraps {}", BOOTSTRAPS.load(Ordering::Relaxed)).is_err() {
            std::process::exit(1); // nobody is waiting for the answer
        }
    });
    let mut input = io::stdin().lock();
    let mut lines = Vec::new();
    for line in (&mut input).lines().take(1 + server::ARGUMENTS.len()) {
        lines.push(line?.split_whitespace().map(str::parse).collect::<Result<Vec<i64>, _>>()?);
    }
    let mut old_keys = Vec::new();
    input.read_to_end(&mut old_keys)?;

    let start = Instant::now();
    let keys = if old_keys.is_empty() { client::generate_keys() } else { bincode::deserialize(&old_keys)? };
    let keygen = if old_keys.is_empty() { start.elapsed().as_secs_f64() } else { 0.0 };
    let arguments: Vec<_> = (server::ARGUMENTS.iter().zip(&lines[1..]))
        .map(|(port, line)| match port.secret {
            true => Value { secret: client::encrypt(&keys.0, line, 1), ..Value::default() },
            false => Value { public: line.clone(), ..Value::default() },
        })
        .collect();

    let (mut nanoseconds, mut results) = (Vec::new(), Vec::new());
    for _ in 0..lines[0][0] {
        let start = Instant::now();
        results = server::evaluate(&keys.1, &arguments);
        nanoseconds.push(start.elapsed().as_nanos());
    }
    let bootstraps = BOOTSTRAPS.load(Ordering::Relaxed) / nanoseconds.len();
    let whole = |bit| keys.0.decrypt_message_and_carry(bit) as i64;
    let results: Vec<Vec<i64>> =
        results.iter().map(|value| value.secret.iter().map(whole).chain(value.public.clone()).collect()).collect();

    let mut output = BufWriter::new(io::stdout().lock());
    writeln!(
        output,
        r#"{{"keygen": {keygen:?}, "nanoseconds": {nanoseconds:?}, "bootstraps": {bootstraps}, "results": {results:?}}}"#
    )?;
    if old_keys.is_empty() {
        bincode::serialize_into(&mut output, &keys)?;
    }
    Ok(output.flush()?)
}
