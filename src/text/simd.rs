//! Prefetching, CPU feature dispatch and SIMD byte matching, which safe, portable Rust cannot express. All of the
//! crate's `unsafe` code is here.

#![allow(unsafe_code, reason = "each use says why it is sound")]

/// The number of bytes in a block: one for each bit of a `u64`.
pub(crate) const BLOCK_LEN: usize = 64;

/// An inclusive range of bytes, which may wrap around from 255 to 0.
pub(crate) type ByteRange = (u8, u8);

#[inline(always)]
pub(crate) fn is_in((first, last): ByteRange, byte: u8) -> bool {
    byte.wrapping_sub(first) <= last.wrapping_sub(first)
}

/// Starts to fetch `value` from memory, so that a later read need not wait for it.
#[inline(always)]
pub(crate) fn prefetch<T>(value: &T) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 processor has SSE, and a prefetch neither writes nor faults.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(value).cast()) }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = value;
}

/// Runs `work` with AVX2 and related instructions if the CPU has them. Only code that is inlined here uses them.
#[inline(always)]
pub(crate) fn accelerated<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
        fn run<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        if is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("lzcnt")
            && is_x86_feature_detected!("popcnt")
        {
            // SAFETY: the checks above confirmed that the CPU has every feature that `run` enables.
            return unsafe { run(work) };
        }
    }
    work()
}

/// For each of `ranges`, a bit for every byte of `block` that is in it.
#[inline(always)]
pub(crate) fn bytes_in<const N: usize>(block: &[u8; BLOCK_LEN], ranges: &[ByteRange; N]) -> [u64; N] {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        // SAFETY: `with_avx2` requires only AVX2, and the check above confirmed that the CPU has it.
        return unsafe { with_avx2(block, ranges) };
    }
    portably(block, ranges)
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
#[inline]
fn with_avx2<const N: usize>(block: &[u8; BLOCK_LEN], ranges: &[ByteRange; N]) -> [u64; N] {
    use std::arch::x86_64::*;
    let [low, high]: [__m256i; 2] = bytemuck::cast(*block);
    let mut masks = [0; N];
    for (mask, &(first, last)) in masks.iter_mut().zip(ranges) {
        let bits = |half| {
            let offsets = _mm256_sub_epi8(half, _mm256_set1_epi8(first as i8));
            let clamped = _mm256_min_epu8(offsets, _mm256_set1_epi8(last.wrapping_sub(first) as i8));
            u64::from(_mm256_movemask_epi8(_mm256_cmpeq_epi8(offsets, clamped)) as u32)
        };
        *mask = bits(low) | bits(high) << 32;
    }
    masks
}

fn portably<const N: usize>(block: &[u8; BLOCK_LEN], ranges: &[ByteRange; N]) -> [u64; N] {
    ranges.map(|range| {
        let flags: [[u8; 8]; 8] = bytemuck::cast(block.map(|byte| u8::from(is_in(range, byte))));
        // The product gathers the low bits of eight bytes in its top byte.
        u64::from_le_bytes(
            flags.map(|eight| (u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8),
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(300))]

        #[test]
        fn both_ways_equal_a_test_of_each_byte(block: [u8; BLOCK_LEN], ranges: [ByteRange; 3]) {
            let expected = ranges.map(|(first, last)| {
                let contains = |byte| if first <= last { first <= byte && byte <= last } else { first <= byte || byte <= last };
                block.into_iter().rfold(0, |bits, byte| bits << 1 | u64::from(contains(byte)))
            });
            prop_assert_eq!([bytes_in(&block, &ranges), portably(&block, &ranges)], [expected; 2]);
        }
    }
}
