//! Keys, encryption and decryption. All randomness is the operating system's.

use super::ops::{add_plain_assign, arena, fit, is_number};
use super::plain::{plaintext, scaled};
use super::{BE, Backend, Ct, Module, Pt, ScratchOwned};
use anyhow::{Result, anyhow, ensure};
use poulpy_ckks::prelude::*;
use poulpy_core::api::{
    GLWEAutomorphismKeyEncryptSk, GLWEAutomorphismKeyPreparedFactory, GLWESecretPreparedFactory, GLWESecretSampling,
    GLWETensorKeyEncryptSk, GLWETensorKeyPreparedFactory,
};
use poulpy_core::layouts::{
    GLWEAutomorphismKeyAlloc, GLWEAutomorphismKeyLayout, GLWELayout, GLWESecret, GLWESecretAlloc, GLWESecretPrepared,
    GLWETensorKeyAlloc, GLWETensorKeyLayout, LWEInfos, Rank,
};
use poulpy_hal::source::Source;

pub use poulpy_core::layouts::{GLWEAutomorphismKeyPrepared, GLWETensorKeyPrepared};
pub use std::collections::HashMap;

pub type Tsk = GLWETensorKeyPrepared<<BE as Backend>::OwnedBuf, BE>;
/// Rotation keys, by the Galois element that the library gives.
pub type Akm = HashMap<i64, GLWEAutomorphismKeyPrepared<<BE as Backend>::OwnedBuf, BE>>;
type M = Module<BE>;
type S = ScratchOwned<BE>;

/// The secret key, in the form that makes keys and in the one that encrypts.
pub struct Sk {
    raw: GLWESecret<<BE as Backend>::OwnedBuf, i64>,
    prepared: GLWESecretPrepared<<BE as Backend>::OwnedBuf, BE>,
}

fn random() -> Result<Source> {
    let mut seed = [0; 32];
    getrandom::fill(&mut seed).map_err(|error| anyhow!("the operating system gave no randomness: {error}"))?;
    Ok(Source::new(seed))
}

pub fn secret_key_create(m: &M) -> Result<Sk> {
    // A secret has no limbs, so only the degree and the rank are read.
    let layout = GLWELayout { n: m.n().into(), base2k: 1usize.into(), k: 1usize.into(), rank: Rank(1) };
    let mut raw = m.glwe_secret_alloc_from_infos(&layout);
    m.glwe_secret_fill_ternary_prob(&mut raw, 2.0 / 3.0, &mut random()?);
    let mut prepared = m.glwe_secret_prepared_alloc_from_infos(&layout);
    m.glwe_secret_prepare(&mut prepared, &raw);
    Ok(Sk { raw, prepared })
}

macro_rules! key_layout {
    ($layout:ident, $m:ident, $base2k:ident, $dnum:ident, $k_digit:ident, $k_aux:ident) => {
        $layout {
            n: $m.n().into(),
            base2k: $base2k.into(),
            dnum: $dnum.into(),
            k_digit: $k_digit.into(),
            k_aux: $k_aux.into(),
            rank: Rank(1),
        }
    };
}

pub fn tensor_key_create(m: &M, sk: &Sk, s: &mut S, base2k: usize, dnum: usize, k_digit: usize, k_aux: usize) -> Result<Tsk> {
    let layout = key_layout!(GLWETensorKeyLayout, m, base2k, dnum, k_digit, k_aux);
    let mut s = arena(s, m.glwe_tensor_key_encrypt_sk_tmp_bytes(&layout).max(m.glwe_tensor_key_prepare_tmp_bytes(&layout)));
    let mut key = m.glwe_tensor_key_alloc_from_infos(&layout);
    m.glwe_tensor_key_encrypt_sk(&mut key, &sk.raw, &mut random()?, &mut random()?, &mut s);
    let mut prepared = m.glwe_tensor_key_prepared_alloc_from_infos(&layout);
    m.glwe_tensor_key_prepare(&mut prepared, &key, &mut s);
    Ok(prepared)
}

pub fn automorphism_keys_create(
    m: &M,
    sk: &Sk,
    s: &mut S,
    base2k: usize,
    dnum: usize,
    k_digit: usize,
    k_aux: usize,
    rotations: &[i64],
) -> Result<Akm> {
    let layout = key_layout!(GLWEAutomorphismKeyLayout, m, base2k, dnum, k_digit, k_aux);
    let bytes = m.glwe_automorphism_key_encrypt_sk_tmp_bytes(&layout).max(m.glwe_automorphism_key_prepare_tmp_bytes(&layout));
    let mut s = arena(s, bytes);
    let mut key = m.glwe_automorphism_key_alloc_from_infos(&layout);
    let mut keys = Akm::new();
    for &rotation in rotations {
        let element = m.ckks_galois_element(rotation);
        if element != 1 && !keys.contains_key(&element) {
            m.glwe_automorphism_key_encrypt_sk(&mut key, element, &sk.raw, &mut random()?, &mut random()?, &mut s);
            let mut prepared = m.glwe_automorphism_key_prepared_alloc_from_infos(&layout);
            m.glwe_automorphism_key_prepare(&mut prepared, &key, &mut s);
            keys.insert(element, prepared);
        }
    }
    Ok(keys)
}

pub fn encrypt(m: &M, dst: &mut Ct, pt: &Pt, sk: &Sk, s: &mut S, base2k: usize, k: usize) -> Result<()> {
    if is_number(pt) {
        let zero = plaintext(m, 1, pt.log_delta(), 1, base2k)?;
        encrypt(m, dst, &zero, sk, s, base2k, k)?;
        return add_plain_assign(m, dst, pt, s);
    }
    fit(m, dst, base2k.into(), k);
    let bytes = m.ckks_encrypt_sk_tmp_bytes(dst);
    Ok(m.ckks_encrypt_sk(dst, pt, &sk.prepared, &mut random()?, &mut random()?, &mut arena(s, bytes))?)
}

pub fn trivial_encrypt(m: &M, dst: &mut Ct, pt: &Pt, s: &mut S, k: usize) -> Result<()> {
    ensure!(k >= pt.k().as_usize(), "a plaintext of {} bits does not fit a ciphertext of {k}", pt.k());
    *dst = m.ckks_ciphertext_alloc(pt.base2k(), k.into());
    dst.set_meta(scaled(pt.log_delta()));
    add_plain_assign(m, dst, pt, s)
}

pub fn decrypt(m: &M, ct: &Ct, sk: &Sk, s: &mut S) -> Result<Pt> {
    // Decoding takes at most 127 bits. At least half of them go to the precision.
    let base2k = ct.base2k().as_usize();
    let most = 127 / base2k * base2k;
    let log_delta = ct.log_delta().min(most.saturating_sub(ct.log_budget()).max(most / 2));
    let mut pt = m.ckks_plaintext_alloc(ct.n(), ct.base2k(), (log_delta + ct.log_budget().min(most - log_delta)).into());
    pt.set_meta(scaled(log_delta));
    let bytes = m.ckks_decrypt_tmp_bytes(&pt, ct);
    m.ckks_decrypt(&mut pt, ct, &sk.prepared, &mut arena(s, bytes))?;
    Ok(pt)
}
