//! Records sums and bootstraps as the server's code names them, then runs them on all cores.
//! Independent bootstraps run side by side even if they come from different trips of a loop.

use std::collections::{BinaryHeap, HashMap};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex};

use tfhe::core_crypto::algorithms::{
    lwe_ciphertext_add_assign, lwe_ciphertext_cleartext_mul_assign,
};
use tfhe::core_crypto::entities::Cleartext;
use tfhe::shortint::ciphertext::Degree;
use tfhe::shortint::{Ciphertext, ServerKey};

/// Counts the bootstraps that this process has finished.
pub static BOOTSTRAPS: AtomicUsize = AtomicUsize::new(0);

/// Values count the padding bit too, so sums wrap here.
const MODULUS: u32 = 32;
/// Bootstraps are reordered within about this many, which bounds the ciphertexts alive at once.
const WINDOW: usize = 4096;

/// An argument or result of the server: public integers, or the ciphertexts of secret bits.
#[derive(Clone, Default)]
pub struct Value {
    pub public: Vec<i64>,
    pub secret: Vec<Ciphertext>,
}

/// Describes an argument or result: `count` integers of `width` bits.
pub struct Port {
    pub name: &'static str,
    pub count: usize,
    pub width: usize,
    pub secret: bool,
}

/// Keeps the low bits of a public integer, as a signed number; a single bit is 0 or 1.
pub fn wrap(value: i64, width: u32) -> i64 {
    if width == 1 {
        return value & 1;
    }
    value << (64 - width) >> (64 - width)
}

/// Reads the low bits of a public integer as unsigned.
pub fn unsigned(value: i64, width: u32) -> u64 {
    (value as u64) << (64 - width) >> (64 - width)
}

/// Reads the low bits of a public integer as signed, even if there is only one.
pub fn signed(value: i64, width: u32) -> i64 {
    value << (64 - width) >> (64 - width)
}

/// Finds an element of a row-major tensor.
pub fn position(indices: &[i64], shape: &[i64]) -> usize {
    indices.iter().zip(shape).fold(0, |at, (&index, &size)| {
        assert!((0..size).contains(&index), "the index {index} is outside 0..{size}");
        at * size + index
    }) as usize
}

/// Lists the positions of a strided part of a row-major tensor.
pub fn part(offsets: &[i64], sizes: &[i64], strides: &[i64], shape: &[i64]) -> Vec<usize> {
    let element = |mut n: i64| {
        let mut indices = offsets.to_vec();
        for axis in (0..sizes.len()).rev() {
            indices[axis] += n % sizes[axis] * strides[axis];
            n /= sizes[axis];
        }
        position(&indices, shape)
    };
    (0..sizes.iter().product()).map(element).collect()
}

/// Copies out some elements.
pub fn gather<T: Copy>(from: &[T], positions: &[usize]) -> Vec<T> {
    positions.iter().map(|&at| from[at]).collect()
}

/// Overwrites some elements.
pub fn scatter<T: Copy>(mut into: Vec<T>, positions: &[usize], values: &[T]) -> Vec<T> {
    positions.iter().zip(values).for_each(|(&at, &value)| into[at] = value);
    into
}

/// Turns each row of a tensor toward index 0.
pub fn rotate<T>(mut values: Vec<T>, row: i64, shift: i64) -> Vec<T> {
    values.chunks_mut(row as usize).for_each(|row_values| row_values.rotate_left(shift.rem_euclid(row) as usize));
    values
}

/// A ciphertext that is yet to be computed. The default is zero.
#[derive(Clone, Copy, Default)]
pub struct Wire(usize);

/// A constant plus multiples of sources, which are inputs and outputs of bootstraps.
#[derive(Clone, Default)]
struct Sum {
    offset: i64,
    terms: Vec<(usize, i64)>,
}

struct Bootstrap {
    input: Sum,
    /// Each entry is a digit in base 32.
    tables: Vec<&'static str>,
    first_output: usize,
}

/// The work recorded so far.
pub struct Circuit {
    wires: Vec<Sum>,
    sources: Vec<Option<Arc<Ciphertext>>>,
    bootstraps: Vec<Bootstrap>,
}

impl Default for Circuit {
    fn default() -> Self {
        Circuit { wires: vec![Sum::default()], sources: Vec::new(), bootstraps: Vec::new() }
    }
}

impl Circuit {
    fn wire(&mut self, sum: Sum) -> Wire {
        self.wires.push(sum);
        Wire(self.wires.len() - 1)
    }

    fn source(&mut self, value: Option<Arc<Ciphertext>>) -> Wire {
        self.sources.push(value);
        self.wire(Sum { offset: 0, terms: vec![(self.sources.len() - 1, 1)] })
    }

    /// Takes `count` freshly encrypted bits.
    pub fn inputs(&mut self, bits: &[Ciphertext], count: usize) -> Vec<Wire> {
        assert_eq!(bits.len(), count, "an argument has the wrong number of ciphertexts");
        assert!(
            bits.iter().all(|bit| bit.noise_level().get() <= 1),
            "an argument is noisier than a fresh encryption; compile the function that made it with clean-results=true"
        );
        bits.iter().map(|bit| self.source(Some(Arc::new(bit.clone())))).collect()
    }

    /// Adds up wires with weights, which costs next to nothing.
    pub fn sum(&mut self, offset: i64, terms: &[(i64, Wire)]) -> Wire {
        let mut sum = Sum { offset, terms: Vec::new() };
        for &(weight, Wire(wire)) in terms {
            sum.offset = sum.offset.wrapping_add(weight.wrapping_mul(self.wires[wire].offset));
            for &(source, inner) in &self.wires[wire].terms {
                match sum.terms.iter_mut().find(|term| term.0 == source) {
                    Some(term) => term.1 += weight * inner,
                    None => sum.terms.push((source, weight * inner)),
                }
            }
        }
        sum.terms.retain(|term| term.1 != 0);
        self.wire(sum)
    }

    /// Reads several tables at one position, by one bootstrap.
    pub fn lookup<const N: usize>(&mut self, at: Wire, tables: [&'static str; N]) -> [Wire; N] {
        let first = self.bootstrap(at, tables.to_vec());
        std::array::from_fn(|i| Wire(first + i))
    }

    fn bootstrap(&mut self, at: Wire, tables: Vec<&'static str>) -> usize {
        let (first_wire, first_output) = (self.wires.len(), self.sources.len());
        for _ in &tables {
            self.source(None);
        }
        self.bootstraps.push(Bootstrap { input: self.wires[at.0].clone(), tables, first_output });
        first_wire
    }

    /// Records a large circuit from text, and gives the inputs followed by every wire that it makes.
    /// A line is `sum OFFSET WEIGHT*WIRE...` or `lookup WIRE TABLE...`.
    pub fn replay(&mut self, text: &'static str, inputs: &[&[Wire]]) -> Vec<Wire> {
        let number = |word: &str| word.parse::<i64>().expect("a number in the circuit's text");
        let mut wires = inputs.concat();
        for line in text.trim().lines() {
            let words: Vec<_> = line.split_whitespace().collect();
            if words[0] == "lookup" {
                let first = self.bootstrap(wires[number(words[1]) as usize], words[2..].to_vec());
                wires.extend((first..self.wires.len()).map(Wire));
            } else {
                let terms = words[2..].iter().filter_map(|term| term.split_once('*'));
                let terms: Vec<_> = terms.map(|(k, w)| (number(k), wires[number(w) as usize])).collect();
                wires.push(self.sum(number(words[1]), &terms));
            }
        }
        wires
    }

    /// Computes lists of wires. It uses as many threads as rayon would: see RAYON_NUM_THREADS.
    pub fn run<const N: usize>(self, key: &ServerKey, results: [&[Wire]; N]) -> [Vec<Ciphertext>; N] {
        let kept = results.iter().flat_map(|wires| wires.iter()).map(|wire| &self.wires[wire.0]);
        let schedule = Schedule::new(&self.bootstraps, self.sources, kept);
        std::thread::scope(|scope| {
            for _ in 0..rayon::current_num_threads() {
                scope.spawn(|| schedule.work(key));
            }
        });
        let state = schedule.state.into_inner().unwrap();
        let result = |wire: &Wire| {
            let sum = &self.wires[wire.0];
            let mut bit = add_up(key, sum, &state.operands(sum));
            bit.degree = Degree::new(1);
            bit
        };
        results.map(|wires| wires.iter().map(result).collect())
    }
}

/// The library's own subtraction adds an offset, so sums are made on the raw ciphertexts.
fn add_up(key: &ServerKey, sum: &Sum, operands: &[Arc<Ciphertext>]) -> Ciphertext {
    let mut total = key.unchecked_create_trivial(sum.offset.rem_euclid(MODULUS.into()) as u64);
    for (&(_, weight), operand) in sum.terms.iter().zip(operands) {
        let mut scaled = operand.ct.clone();
        lwe_ciphertext_cleartext_mul_assign(&mut scaled, Cleartext(weight as u64));
        lwe_ciphertext_add_assign(&mut total.ct, &scaled);
        let level = total.noise_level() + operand.noise_level() * weight.unsigned_abs();
        total.set_noise_level(level, key.max_noise_level);
    }
    total
}

fn read_tables(key: &ServerKey, at: &Ciphertext, tables: &[&str]) -> Vec<Ciphertext> {
    let reader = |table: &str| {
        let entries: Vec<u64> = table.chars().filter_map(|c| c.to_digit(MODULUS)).map(u64::from).collect();
        move |x: u64| entries.get(x as usize).copied().unwrap_or(0)
    };
    if let [table] = tables {
        return vec![key.apply_lookup_table(at, &key.generate_lookup_table(reader(table)))];
    }
    let readers: Vec<_> = tables.iter().map(|table| reader(table)).collect();
    let functions: Vec<&dyn Fn(u64) -> u64> = readers.iter().map(|f| f as _).collect();
    key.apply_many_lookup_table(at, &key.generate_many_lookup_table(&functions))
}

/// Hands each free thread the ready bootstrap with the longest chain of others behind it.
struct Schedule<'a> {
    bootstraps: &'a [Bootstrap],
    followers: Vec<Vec<usize>>,
    urgency: Vec<i64>,
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    sources: Vec<Option<Arc<Ciphertext>>>,
    readers: Vec<u32>,
    awaited: Vec<u32>,
    ready: BinaryHeap<(i64, usize)>,
    unfinished: usize,
}

impl State {
    fn operands(&self, sum: &Sum) -> Vec<Arc<Ciphertext>> {
        sum.terms.iter().map(|term| self.sources[term.0].clone().expect("a finished operand")).collect()
    }
}

/// Releases the other threads if one panics.
struct Release<'a>(&'a Schedule<'a>);

impl Drop for Release<'_> {
    fn drop(&mut self) {
        if let Ok(mut state) = self.0.state.lock() {
            state.unfinished = 0;
        }
        self.0.changed.notify_all();
    }
}

impl<'a> Schedule<'a> {
    fn new<'b>(
        bootstraps: &'a [Bootstrap],
        sources: Vec<Option<Arc<Ciphertext>>>,
        kept: impl Iterator<Item = &'b Sum>,
    ) -> Self {
        let count = bootstraps.len();
        let (mut readers, mut awaited) = (vec![0; sources.len()], vec![0; count]);
        let (mut followers, mut makers) = (vec![Vec::<usize>::new(); count], HashMap::<usize, usize>::new());
        kept.flat_map(|sum| &sum.terms).for_each(|term| readers[term.0] += 1);
        for (i, bootstrap) in bootstraps.iter().enumerate() {
            for &(source, _) in &bootstrap.input.terms {
                readers[source] += 1;
                if let Some(&maker) = makers.get(&source) {
                    followers[maker].push(i);
                    awaited[i] += 1;
                }
            }
            makers.extend((0..bootstrap.tables.len()).map(|k| (bootstrap.first_output + k, i)));
        }
        let mut chain = vec![0; count];
        for i in (0..count).rev() {
            chain[i] = followers[i].iter().map(|&next| chain[next] + 1).max().unwrap_or(0);
        }
        let urgency: Vec<_> = (0..count).map(|i| chain[i] - (((i / WINDOW) as i64) << 32)).collect();
        let ready = (0..count).filter(|&i| awaited[i] == 0).map(|i| (urgency[i], i)).collect();
        let state = Mutex::new(State { sources, readers, awaited, ready, unfinished: count });
        Schedule { bootstraps, followers, urgency, state, changed: Condvar::new() }
    }

    fn work(&self, key: &ServerKey) {
        let _release = Release(self);
        while let Some((i, operands)) = self.take() {
            let bootstrap = &self.bootstraps[i];
            self.finish(i, read_tables(key, &add_up(key, &bootstrap.input, &operands), &bootstrap.tables));
        }
    }

    fn take(&self) -> Option<(usize, Vec<Arc<Ciphertext>>)> {
        let idle = |state: &mut State| state.ready.is_empty() && state.unfinished > 0;
        let mut state = self.changed.wait_while(self.state.lock().ok()?, idle).ok()?;
        let (_, i) = state.ready.pop().filter(|_| state.unfinished > 0)?;
        let operands = state.operands(&self.bootstraps[i].input);
        for &(source, _) in &self.bootstraps[i].input.terms {
            state.readers[source] -= 1;
            if state.readers[source] == 0 {
                state.sources[source] = None;
            }
        }
        Some((i, operands))
    }

    fn finish(&self, i: usize, outputs: Vec<Ciphertext>) {
        let mut state = self.state.lock().unwrap();
        for (source, output) in (self.bootstraps[i].first_output..).zip(outputs) {
            state.sources[source] = (state.readers[source] > 0).then(|| Arc::new(output));
        }
        for &next in &self.followers[i] {
            state.awaited[next] -= 1;
            if state.awaited[next] == 0 {
                state.ready.push((self.urgency[next], next));
            }
        }
        state.unfinished = state.unfinished.saturating_sub(1);
        BOOTSTRAPS.fetch_add(1, Ordering::Relaxed);
        self.changed.notify_all();
    }
}
