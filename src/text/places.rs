//! Finds bytes that are close together, without a mispredicted branch for each.

/// The numbers of the set bits, from the lowest.
#[inline(always)]
pub(crate) fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

/// The offsets of the bytes that pass a simple `test`, which the compiler can run on many at once.
#[inline(always)]
pub(crate) fn places_where(bytes: &[u8], test: impl Fn(u8) -> bool) -> impl Iterator<Item = usize> {
    bytes.chunks(64).enumerate().flat_map(move |(number, block)| {
        let mut flags = [0; 64];
        flags.iter_mut().zip(block).for_each(|(flag, &byte)| *flag = u8::from(test(byte)));
        // The product gathers the low bits of eight bytes in its top byte.
        let gathered = |eight: [u8; 8]| (u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
        let bits = u64::from_le_bytes(std::array::from_fn(|at| gathered(flags.as_chunks().0[at])));
        set_bits(bits).map(move |at| 64 * number + at)
    })
}
