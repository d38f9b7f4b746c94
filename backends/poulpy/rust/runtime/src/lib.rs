//! Poulpy's calls, for one backend. Nothing here is generic, so they are compiled once and not with each program.

mod keys;
mod ops;
mod plain;
mod public;

pub use {keys::*, ops::*, plain::*, public::*};

#[cfg(feature = "avx")]
pub use poulpy_cpu_avx::{FFT64Avx as FFT64, NTT4x30Avx as NTT4x30};
#[cfg(not(feature = "avx"))]
pub use poulpy_cpu_portable::{FFT64Portable as FFT64, NTT4x30Portable as NTT4x30};

#[cfg(feature = "fft64")]
type BE = FFT64;
#[cfg(feature = "ntt4x30")]
type BE = NTT4x30;
