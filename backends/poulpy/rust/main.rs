//! Plays the client and the server. It reads a line of numbers for each argument and prints the results as a
//! line of JSON, again and again under the same keys. A number on the command line says how often to time the server.

use runtime::Result;
use std::time::Instant;

#[derive(Default)]
struct Report {
    results: Vec<Vec<f64>>,
    keygen: f64,
    encode: f64,
    nanoseconds: Vec<u128>,
}

fn numbers(line: &str) -> Result<Vec<f64>> {
    let words = line.split(|c: char| c.is_whitespace() || "[],".contains(c));
    Ok(words.filter(|word| !word.is_empty()).map(str::parse).collect::<Result<_, _>>()?)
}

/// Reads the next arguments, unless the input has ended.
fn query(first: bool) -> Result<Option<Vec<Vec<f64>>>> {
    let lines = std::io::stdin().lines().take(program::client::LENGTHS.len());
    let args = lines.map(|line| numbers(&line?)).collect::<Result<Vec<_>>>()?;
    if args.is_empty() && !first { Ok(None) } else { program::client::pack(&args).map(Some) }
}

fn print(Report { results, keygen, encode, nanoseconds }: Report) {
    let results = program::client::unpack(&results);
    println!(r#"{{"results": {results:?}, "keygen": {keygen}, "encode": {encode}, "nanoseconds": {nanoseconds:?}}}"#);
}
