//! What the owner of the data does. Integers travel as one ciphertext for each bit, lowest first.

use rayon::prelude::*;
use tfhe::shortint::parameters::v1_4::V1_4_PARAM_MESSAGE_1_CARRY_3_KS_PBS_GAUSSIAN_2M128;
use tfhe::shortint::{Ciphertext, ClientKey, ServerKey};

/// Makes the secret key, and the key to hand to the server.
/// The parameters allow 16 values at noise level 15, and a bootstrap fails with probability 2^-128.
pub fn generate_keys() -> (ClientKey, ServerKey) {
    tfhe::shortint::gen_keys(V1_4_PARAM_MESSAGE_1_CARRY_3_KS_PBS_GAUSSIAN_2M128)
}

/// Encrypts the low `width` bits of each integer.
pub fn encrypt(key: &ClientKey, integers: &[i64], width: usize) -> Vec<Ciphertext> {
    (0..integers.len() * width)
        .into_par_iter()
        .map(|i| key.encrypt((integers[i / width] >> (i % width) & 1) as u64))
        .collect()
}

/// Decrypts signed integers of `width` bits; a single bit is 0 or 1.
pub fn decrypt(key: &ClientKey, bits: &[Ciphertext], width: usize) -> Vec<i64> {
    let integer = |bits: &[Ciphertext]| {
        let value = bits.iter().rev().fold(0, |value, bit| value << 1 | key.decrypt(bit));
        super::driver::wrap(value as i64, width as u32)
    };
    bits.chunks(width).map(integer).collect()
}
