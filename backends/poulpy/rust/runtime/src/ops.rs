//! Arithmetic on ciphertexts. Each call asks the library how much scratch it needs.

use super::{Akm, BE, Pt, Transform, Tsk};
use anyhow::Context;
use poulpy_ckks::api::CKKSLinearTransformationOps;
use poulpy_ckks::prelude::*;
use poulpy_core::api::GLWENormalize;
use poulpy_core::layouts::{Base2K, LWEInfos};
use poulpy_hal::api::{ScratchOwnedAlloc, ScratchOwnedBorrow};
use poulpy_hal::layouts::ScratchArena;

pub use anyhow::{Result, ensure};
pub use poulpy_ckks::layouts::{CKKSCiphertextOwned, CKKSPlaintextOwned};
pub use poulpy_hal::layouts::{Backend, Module, ScratchOwned};

pub type Ct = CKKSCiphertextOwned<BE>;
type M = Module<BE>;
type S = ScratchOwned<BE>;

pub fn module_create(n: u64) -> Result<M> {
    Ok(M::new(n))
}

/// Scratch starts empty, and grows to the most that a call has needed.
pub fn scratch_alloc() -> Result<S> {
    Ok(S::alloc(0))
}

pub(super) fn arena(s: &mut S, bytes: usize) -> ScratchArena<'_, BE> {
    if s.borrow().available() < bytes {
        *s = S::alloc(bytes);
    }
    s.borrow()
}

/// Scratch for the calls that only shift, add and carry.
pub(super) fn linear<'s>(m: &M, s: &'s mut S, ct: &Ct) -> ScratchArena<'s, BE> {
    arena(s, m.ckks_add_pt_vec_tmp_bytes(ct.max_size()).max(m.ckks_copy_tmp_bytes(ct, ct)))
}

/// A buffer with the layout of another.
pub fn alloc_like(m: &M, ct: &Ct) -> Ct {
    m.ckks_ciphertext_alloc(ct.base2k(), ct.k())
}

/// A buffer that gets its layout when it is written.
pub fn unwritten() -> Ct {
    M::new(BE::MIN_DEGREE as u64).ckks_ciphertext_alloc(Base2K(1), 1usize.into())
}

/// Readies a buffer for k bits. The library would cut a result to the k of the last one, and a k
/// beyond the allocation gives garbage.
pub(super) fn fit(m: &M, dst: &mut Ct, base2k: Base2K, k: usize) {
    if dst.n().as_usize() != m.n() || dst.base2k() != base2k || dst.max_k().as_usize() < k {
        *dst = m.ckks_ciphertext_alloc(base2k, k.into());
    }
    dst.set_k(k.into());
}

fn fit_like(m: &M, dst: &mut Ct, a: &Ct) {
    fit(m, dst, a.base2k(), a.k().as_usize());
}

fn fit_both(m: &M, dst: &mut Ct, a: &Ct, b: &Ct) -> Result<()> {
    same_limbs(a, b)?;
    fit(m, dst, a.base2k(), a.log_delta().min(b.log_delta()) + a.log_budget().min(b.log_budget()));
    Ok(())
}

fn same_limbs(a: &Ct, b: &Ct) -> Result<()> {
    ensure!(a.base2k() == b.base2k(), "ciphertexts of base2k {} and {} are mixed", a.base2k(), b.base2k());
    Ok(())
}

/// The library's sums are lazy, and a long run of them overflows a limb without a word.
fn carry(m: &M, ct: &mut Ct, s: &mut S) -> Result<()> {
    let mut s = linear(m, s, ct);
    m.glwe_normalize_assign(ct, &mut s);
    Ok(())
}

/// A plaintext of degree 1 is one number for all slots.
pub(super) fn is_number(pt: &Pt) -> bool {
    pt.n().as_usize() == 1
}

pub fn compact_limbs(m: &M, dst: &mut Ct, a: &Ct, s: &mut S) -> Result<()> {
    fit_like(m, dst, a);
    Ok(m.ckks_copy(dst, a, &mut linear(m, s, a))?)
}

pub fn normalize(m: &M, dst: &mut Ct, a: &Ct, s: &mut S) -> Result<()> {
    compact_limbs(m, dst, a, s)?;
    carry(m, dst, s)
}

pub fn add_unnormalized(m: &M, dst: &mut Ct, a: &Ct, b: &Ct, s: &mut S) -> Result<()> {
    fit_both(m, dst, a, b)?;
    let mut s = linear(m, s, dst);
    Ok(m.ckks_add_into(dst, a, b, &mut s)?)
}

pub fn sub_unnormalized(m: &M, dst: &mut Ct, a: &Ct, b: &Ct, s: &mut S) -> Result<()> {
    fit_both(m, dst, a, b)?;
    let mut s = linear(m, s, dst);
    Ok(m.ckks_sub_into(dst, a, b, &mut s)?)
}

pub fn add(m: &M, dst: &mut Ct, a: &Ct, b: &Ct, s: &mut S) -> Result<()> {
    add_unnormalized(m, dst, a, b, s)?;
    carry(m, dst, s)
}

pub fn sub(m: &M, dst: &mut Ct, a: &Ct, b: &Ct, s: &mut S) -> Result<()> {
    sub_unnormalized(m, dst, a, b, s)?;
    carry(m, dst, s)
}

pub fn add_assign(m: &M, acc: &mut Ct, b: &Ct, s: &mut S) -> Result<()> {
    same_limbs(acc, b)?;
    let mut room = linear(m, s, acc);
    m.ckks_add_assign(acc, b, &mut room)?;
    carry(m, acc, s)
}

pub fn sub_assign(m: &M, acc: &mut Ct, b: &Ct, s: &mut S) -> Result<()> {
    same_limbs(acc, b)?;
    let mut room = linear(m, s, acc);
    m.ckks_sub_assign(acc, b, &mut room)?;
    carry(m, acc, s)
}

/// acc += acc
pub fn double_assign(m: &M, acc: &mut Ct, s: &mut S) -> Result<()> {
    let mut s = linear(m, s, acc);
    Ok(m.ckks_mul_pow2_assign(1, acc, &mut s)?)
}

pub fn negate(m: &M, dst: &mut Ct, a: &Ct, s: &mut S) -> Result<()> {
    fit_like(m, dst, a);
    Ok(m.ckks_neg_into(dst, a, &mut linear(m, s, a))?)
}

pub fn negate_assign(m: &M, acc: &mut Ct) -> Result<()> {
    Ok(m.ckks_neg_assign(acc)?)
}

pub fn rescale(m: &M, dst: &mut Ct, a: &Ct, s: &mut S, bits: usize) -> Result<()> {
    fit_like(m, dst, a);
    Ok(m.ckks_div_pow2_into(bits, dst, a, &mut linear(m, s, a))?)
}

pub fn rescale_assign(m: &M, acc: &mut Ct, _: &mut S, bits: usize) -> Result<()> {
    Ok(m.ckks_div_pow2_assign(bits, acc)?)
}

pub fn mul(m: &M, dst: &mut Ct, a: &Ct, b: &Ct, tsk: &Tsk, s: &mut S) -> Result<()> {
    fit_both(m, dst, a, b)?;
    if std::ptr::eq(a, b) {
        let bytes = m.ckks_square_tmp_bytes(dst, a, tsk);
        return Ok(m.ckks_square_into(dst, a, tsk, &mut arena(s, bytes))?);
    }
    let bytes = m.ckks_mul_tmp_bytes(dst, a, b, tsk);
    Ok(m.ckks_mul_into(dst, a, b, tsk, &mut arena(s, bytes))?)
}

pub fn mul_assign(m: &M, acc: &mut Ct, b: &Ct, tsk: &Tsk, s: &mut S) -> Result<()> {
    same_limbs(acc, b)?;
    let bytes = m.ckks_mul_tmp_bytes(acc, acc, b, tsk);
    Ok(m.ckks_mul_assign(acc, b, tsk, &mut arena(s, bytes))?)
}

/// acc *= acc
pub fn square_assign(m: &M, acc: &mut Ct, tsk: &Tsk, s: &mut S) -> Result<()> {
    let bytes = m.ckks_square_tmp_bytes(acc, acc, tsk);
    Ok(m.ckks_square_assign(acc, tsk, &mut arena(s, bytes))?)
}

pub fn add_plain(m: &M, dst: &mut Ct, a: &Ct, pt: &Pt, s: &mut S) -> Result<()> {
    compact_limbs(m, dst, a, s)?;
    add_plain_assign(m, dst, pt, s)
}

pub fn sub_plain(m: &M, dst: &mut Ct, a: &Ct, pt: &Pt, s: &mut S) -> Result<()> {
    compact_limbs(m, dst, a, s)?;
    sub_plain_assign(m, dst, pt, s)
}

pub fn add_plain_assign(m: &M, acc: &mut Ct, pt: &Pt, s: &mut S) -> Result<()> {
    let mut room = linear(m, s, acc);
    if is_number(pt) {
        m.ckks_add_pt_const_assign(acc, 0, pt, 0, &mut room)?;
    } else {
        m.ckks_add_pt_vec_assign(acc, pt, &mut room)?;
    }
    carry(m, acc, s)
}

pub fn sub_plain_assign(m: &M, acc: &mut Ct, pt: &Pt, s: &mut S) -> Result<()> {
    let mut room = linear(m, s, acc);
    if is_number(pt) {
        m.ckks_sub_pt_const_assign(acc, 0, pt, 0, &mut room)?;
    } else {
        m.ckks_sub_pt_vec_assign(acc, pt, &mut room)?;
    }
    carry(m, acc, s)
}

pub fn mul_plain(m: &M, dst: &mut Ct, a: &Ct, pt: &Pt, s: &mut S) -> Result<()> {
    fit_like(m, dst, a);
    if is_number(pt) {
        let bytes = m.ckks_mul_pt_const_tmp_bytes(dst, a, pt);
        return Ok(m.ckks_mul_pt_const_into(dst, a, pt, 0, &mut arena(s, bytes))?);
    }
    let bytes = m.ckks_mul_pt_vec_tmp_bytes(dst, a, pt);
    Ok(m.ckks_mul_pt_vec_into(dst, a, pt, &mut arena(s, bytes))?)
}

pub fn mul_plain_assign(m: &M, acc: &mut Ct, pt: &Pt, s: &mut S) -> Result<()> {
    if is_number(pt) {
        let bytes = m.ckks_mul_pt_const_tmp_bytes(acc, acc, pt);
        return Ok(m.ckks_mul_pt_const_assign(acc, pt, 0, &mut arena(s, bytes))?);
    }
    let bytes = m.ckks_mul_pt_vec_tmp_bytes(acc, acc, pt);
    Ok(m.ckks_mul_pt_vec_assign(acc, pt, &mut arena(s, bytes))?)
}

/// Scratch for a rotation. One by whole turns has no key, and is a copy.
fn rotating<'s>(m: &M, s: &'s mut S, ct: &Ct, akm: &Akm, k: i64) -> ScratchArena<'s, BE> {
    match akm.get(&m.ckks_galois_element(k)) {
        Some(key) => arena(s, m.ckks_rotate_tmp_bytes(ct, key)),
        None => linear(m, s, ct),
    }
}

pub fn rotate(m: &M, dst: &mut Ct, a: &Ct, akm: &Akm, s: &mut S, k: i64) -> Result<()> {
    fit_like(m, dst, a);
    let mut s = rotating(m, s, if dst.max_size() > a.max_size() { dst } else { a }, akm, k);
    Ok(m.ckks_rotate_into(k, dst, a, akm, &mut s)?)
}

pub fn rotate_assign(m: &M, acc: &mut Ct, akm: &Akm, s: &mut S, k: i64) -> Result<()> {
    let mut s = rotating(m, s, acc, akm, k);
    Ok(m.ckks_rotate_assign(k, acc, akm, &mut s)?)
}

/// Rotates by one of the steps at once, and by any other amount in powers of two.
pub fn rotate_by(m: &M, dst: &mut Ct, a: &Ct, shift: i64, akm: &Akm, s: &mut S, slots: i64, steps: &[i64]) -> Result<()> {
    let shift = shift.rem_euclid(slots);
    if steps.contains(&shift) {
        return rotate(m, dst, a, akm, s, shift);
    }
    compact_limbs(m, dst, a, s)?;
    (0..slots.ilog2()).try_for_each(|bit| rotate_assign(m, dst, akm, s, shift & (1 << bit)))
}

pub fn linear_transform(m: &M, dst: &mut Ct, a: &Ct, matrix: &Transform, akm: &Akm, s: &mut S) -> Result<()> {
    fit_like(m, dst, a);
    let key = akm.values().next().context("a linear transform needs automorphism keys")?;
    let diagonal = matrix.first_diagonal_plaintext().context("a linear transform needs a diagonal")?;
    let widest = if dst.max_size() > a.max_size() { &*dst } else { a };
    let bytes = m.ckks_linear_transformation_eval_self_tmp_bytes(false, widest, diagonal, &matrix.index(), key, key);
    Ok(m.ckks_linear_transformation_eval_self_into(dst, a, matrix, akm, &mut arena(s, bytes))?)
}
