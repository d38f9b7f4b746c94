//! Plaintexts, and matrices of them.

use super::ops::{arena, is_number, scratch_alloc};
use super::{BE, Backend, CKKSPlaintextOwned, Module, ScratchOwned};
use anyhow::{Context, Result, ensure};
use poulpy_ckks::api::{CKKSLinearTransformationOps, Diagonal, GiantStep, LinearTransformation, LinearTransformationPrepared};
use poulpy_ckks::prelude::*;
use poulpy_core::layouts::LWEInfos;
use std::collections::{BTreeMap, BTreeSet};

pub type Pt = CKKSPlaintextOwned<BE>;
pub type Transform = LinearTransformationPrepared<BE>;
type M = Module<BE>;

/// A program's weights, encoded once.
#[derive(Default)]
pub struct Constants {
    pub plaintexts: Vec<Pt>,
    pub transforms: Vec<Transform>,
}

pub(super) fn scaled(log_delta: usize) -> GLWEPlaintextMeta {
    GLWEPlaintextMeta { scale: Scale::Log(log_delta), slots: SlotsKind::Complex, log_sparsity: 0 }
}

/// A plaintext that gets its layout when it is written.
pub fn unwritten_plaintext() -> Pt {
    M::new(BE::MIN_DEGREE as u64).ckks_plaintext_alloc(1usize.into(), 1usize.into(), 1usize.into())
}

/// A plaintext of zeros, with at least so many slots.
pub(super) fn plaintext(m: &M, slots: usize, log_delta: usize, log_budget: usize, base2k: usize) -> Result<Pt> {
    let most = m.ckks_max_slots();
    ensure!(slots.is_power_of_two() && slots <= most, "{slots} values are encoded, and a power of two up to {most} is needed");
    let mut pt = m.ckks_plaintext_alloc_from_slots(slots.max(BE::MIN_DEGREE / 2), base2k.into(), (log_delta + log_budget).into());
    pt.set_meta(scaled(log_delta));
    Ok(pt)
}

/// Refuses what the library would turn into garbage.
fn check(m: &M, magnitudes: impl Iterator<Item = f64>, log_budget: usize, base2k: usize) -> Result<()> {
    let widest = M::max_base2k(m.n(), 16, 128, true);
    ensure!(base2k <= widest, "base2k is {base2k}, and this backend is exact in this ring only up to {widest}");
    let limit = 2f64.powi(log_budget as i32 - 1);
    for x in magnitudes {
        ensure!(x < limit, "a value of size {x} is encoded, and a budget of {log_budget} bits holds only values below {limit}");
    }
    Ok(())
}

fn coding_scratch(m: &M, slots: usize) -> Result<ScratchOwned<BE>> {
    let mut s = scratch_alloc()?;
    arena(&mut s, CKKSEncodingHostOps::<BE, f64>::ckks_encoding_host_tmp_bytes(m, slots));
    Ok(s)
}

pub fn encode(m: &M, re: &[f64], im: &[f64], log_delta: usize, log_budget: usize, base2k: usize) -> Result<Pt> {
    ensure!(re.len() == im.len(), "there are {} real parts and {} imaginary ones", re.len(), im.len());
    check(m, re.iter().zip(im).map(|(x, y)| x.hypot(*y)), log_budget, base2k)?;
    let mut pt = plaintext(m, re.len(), log_delta, log_budget, base2k)?;
    let slots = pt.n().as_usize() / 2;
    let (re, im) = (re.repeat(slots / re.len()), im.repeat(slots / im.len()));
    m.ckks_encode_slots_host_into(&mut pt, &re, &im, &mut coding_scratch(m, slots)?.arena())?;
    Ok(pt)
}

/// One value becomes a plaintext of degree 1, which adds and multiplies without a transform.
pub fn encode_real(m: &M, values: &[f64], log_delta: usize, log_budget: usize, base2k: usize) -> Result<Pt> {
    if values.len() != 1 {
        return encode(m, values, &vec![0.0; values.len()], log_delta, log_budget, base2k);
    }
    check(m, values.iter().map(|x| x.abs()), log_budget, base2k)?;
    let mut pt = m.ckks_plaintext_alloc(1usize.into(), base2k.into(), (log_delta + log_budget).into());
    pt.set_meta(scaled(log_delta));
    m.ckks_encode_coeffs_host_into(&mut pt, values, &mut coding_scratch(m, 1)?.arena())?;
    Ok(pt)
}

/// Fills re and im with the first slots.
pub fn decode(m: &M, re: &mut [f64], im: &mut [f64], pt: &Pt) -> Result<()> {
    let slots = pt.n().as_usize().div_ceil(2);
    let (mut all_re, mut all_im) = (vec![0.0; slots], vec![0.0; slots]);
    let mut s = coding_scratch(m, slots)?;
    if is_number(pt) {
        m.ckks_decode_coeffs_host_into(pt, &mut all_re, &mut s.arena())?;
    } else {
        m.ckks_decode_slots_host_into(pt, &mut all_re, &mut all_im, &mut s.arena())?;
    }
    for (part, all) in [(re, all_re), (im, all_im)] {
        part.iter_mut().zip(all.iter().cycle()).for_each(|(x, value)| *x = *value);
    }
    Ok(())
}

/// Row i of the diagonals goes with babies[i] and giants[i].
pub fn encode_transform(
    m: &M,
    diagonals: &[f64],
    babies: &[i64],
    giants: &[i64],
    log_delta: usize,
    log_budget: usize,
    base2k: usize,
) -> Result<Transform> {
    let slots = diagonals.len() / babies.len();
    let zeros = vec![0.0; slots];
    let mut steps: BTreeMap<i64, BTreeMap<i64, Pt>> = BTreeMap::new();
    for ((row, &baby), &giant) in diagonals.chunks(slots).zip(babies).zip(giants) {
        steps.entry(giant).or_default().insert(baby, encode(m, row, &zeros, log_delta, log_budget, base2k)?);
    }
    let row = |(baby, plaintext)| Diagonal { baby, plaintext };
    let matrix = LinearTransformation {
        // The library wants the step 0 even if no diagonal takes it.
        baby_steps: Vec::from_iter(BTreeSet::from_iter(babies.iter().copied().chain([0]))),
        giant_steps: steps.into_iter().map(|(rot, rows)| GiantStep { rot, diagonals: rows.into_iter().map(row).collect() }).collect(),
        rotations: Default::default(),
    };
    let first = matrix.first_diagonal_plaintext().context("a linear transform needs a diagonal")?;
    let mut prepared = Transform::alloc_prepared_from_index(m, &matrix.index(), first);
    let bytes = m.ckks_linear_transformation_rhs_prepare_tmp_bytes(first);
    m.ckks_linear_transformation_rhs_prepare(&mut prepared, &matrix, &mut arena(&mut scratch_alloc()?, bytes))?;
    Ok(prepared)
}
