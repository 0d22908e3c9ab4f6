//! Sixteen bytes at a time: SIMD in a component, and the same in plain code for native tests.

#[cfg(all(target_family = "wasm", target_feature = "simd128"))]
mod target {
    use std::arch::wasm32::{
        u8x16_bitmask, u8x16_le, u8x16_splat, u8x16_sub, u8x16_swizzle, u64x2, v128, v128_and,
    };

    #[derive(Clone, Copy)]
    pub struct Lanes(v128);

    impl Lanes {
        pub fn new(bytes: &[u8; 16]) -> Self {
            let (halves, _) = bytes.as_chunks();
            Self(u64x2(
                u64::from_le_bytes(halves[0]),
                u64::from_le_bytes(halves[1]),
            ))
        }

        pub fn and(self, other: Self) -> Self {
            Self(v128_and(self.0, other.0))
        }

        /// The entry of `table` for the low four bits of each byte.
        pub fn look_up(self, table: Self) -> Self {
            Self(u8x16_swizzle(table.0, v128_and(self.0, u8x16_splat(15))))
        }

        /// A bit for each byte from `first` to `last`.
        pub fn between(self, first: u8, last: u8) -> u16 {
            u8x16_bitmask(u8x16_le(
                u8x16_sub(self.0, u8x16_splat(first)),
                u8x16_splat(last - first),
            ))
        }
    }
}

#[cfg(not(all(target_family = "wasm", target_feature = "simd128")))]
mod target {
    #[derive(Clone, Copy)]
    pub struct Lanes([u8; 16]);

    impl Lanes {
        pub fn new(bytes: &[u8; 16]) -> Self {
            Self(*bytes)
        }

        pub fn and(self, other: Self) -> Self {
            Self(std::array::from_fn(|lane| self.0[lane] & other.0[lane]))
        }

        pub fn look_up(self, table: Self) -> Self {
            Self(self.0.map(|byte| table.0[usize::from(byte & 15)]))
        }

        pub fn between(self, first: u8, last: u8) -> u16 {
            let bit = |byte: &u8| u16::from((first..=last).contains(byte));
            self.0
                .iter()
                .rev()
                .fold(0, |bits, byte| bits << 1 | bit(byte))
        }
    }
}

pub use target::Lanes;
