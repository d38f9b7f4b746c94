//! Public values. Floats are f64 and integers i64; tensors are flat, in row-major order.

/// Reads count numbers of a data file, from the one at start.
pub fn reals(data: &[u8], start: usize, count: usize) -> Vec<f64> {
    data[8 * start..].as_chunks().0[..count].iter().map(|word| f64::from_le_bytes(*word)).collect()
}

pub fn ints(data: &[u8], start: usize, count: usize) -> Vec<i64> {
    data[8 * start..].as_chunks().0[..count].iter().map(|word| i64::from_le_bytes(*word)).collect()
}

pub fn to_reals(values: &[i64]) -> Vec<f64> {
    values.iter().map(|&x| x as f64).collect()
}

pub fn to_ints(values: &[f64]) -> Vec<i64> {
    values.iter().map(|x| x.round() as i64).collect()
}

/// Picks from the sources laid end to end, counting from 1. Position 0 gives zero.
pub fn gather<T: Copy + Default>(sources: &[&[T]], positions: &[i64]) -> Vec<T> {
    let all = sources.concat();
    positions.iter().map(|&at| if at == 0 { T::default() } else { all[at as usize - 1] }).collect()
}

/// Checks an index against the size of its dimension.
pub fn index(at: i64, size: i64) -> usize {
    assert!((0..size).contains(&at), "index {at} is outside a dimension of size {size}");
    at as usize
}

/// The flat positions of a slice, given each dimension's size and the slice's offset, length and stride in it.
pub fn slice(dimensions: &[[i64; 4]]) -> Vec<usize> {
    dimensions.iter().fold(vec![0], |outer, &[size, offset, length, stride]| {
        outer.iter().flat_map(|at| (0..length).map(move |i| at * size as usize + index(offset + i * stride, size))).collect()
    })
}

pub fn signed(value: i64, width: u32) -> i64 {
    value << (64 - width) >> (64 - width)
}

pub fn unsigned(value: i64, width: u32) -> u64 {
    value as u64 & (u64::MAX >> (64 - width))
}

/// Brings an integer to its width. One of a single bit is 0 or 1.
pub fn wrap(value: i64, width: u32) -> i64 {
    if width == 1 { value & 1 } else { signed(value, width) }
}

/// Overwrites a buffer.
pub fn put<T>(buffer: &mut T, value: T) {
    *buffer = value;
}

/// Rounds to the nearest f32.
pub fn single(value: f64) -> f64 {
    value as f32 as f64
}

/// The error function: by its series of positive terms near zero, and else from its complement.
pub fn erf(x: f64) -> f64 {
    if x.abs() >= 2.0 {
        return (1.0 - erfc(x.abs())).copysign(x);
    }
    let series = (1..40).rev().fold(1.0, |tail, n| 1.0 + tail * 2.0 * x * x / f64::from(2 * n + 1));
    std::f64::consts::FRAC_2_SQRT_PI * x * (-x * x).exp() * series
}

/// 1 - erf(x), by a continued fraction where that is small.
pub fn erfc(x: f64) -> f64 {
    if x < 2.0 || x.is_nan() {
        return 1.0 - erf(x);
    }
    let fraction = (1..80).rev().fold(x, |tail, n| x + f64::from(n) / 2.0 / tail);
    std::f64::consts::FRAC_2_SQRT_PI / 2.0 * (-x * x).exp() / fraction
}
