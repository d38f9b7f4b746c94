//! Plays the client and the server. It reads a line of numbers for each argument, and prints the results as JSON.
//! A number on the command line says how often to time the server.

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

fn main() -> Result<()> {
    let repeat = std::env::args().nth(1).map_or(Ok(1), |word| word.parse())?;
    let args = std::io::stdin().lines().map(|line| numbers(&line?)).collect::<Result<Vec<_>>>()?;
    let Report { results, keygen, encode, nanoseconds } = run(&program::client::pack(&args)?, repeat.max(1))?;
    let results = program::client::unpack(&results);
    println!(r#"{{"results": {results:?}, "keygen": {keygen}, "encode": {encode}, "nanoseconds": {nanoseconds:?}}}"#);
    Ok(())
}
