//! `core`, with atomics before whose every operation another thread may run.

#![no_std]

pub use core::*;

unsafe extern "Rust" {
    safe fn offer_a_switch();
}

pub mod sync {
    pub mod atomic {
        use core::sync::atomic as real;
        pub use core::sync::atomic::{Ordering, fence};

        macro_rules! scheduled {
            ($($name:ident$(<$parameter:ident>)?($value:ty);)*) => {$(
                #[derive(Default)]
                #[repr(transparent)]
                pub struct $name$(<$parameter>)?(real::$name$(<$parameter>)?);

                impl$(<$parameter>)? $name$(<$parameter>)? {
                    pub const fn new(value: $value) -> Self {
                        Self(real::$name::new(value))
                    }

                    pub fn into_inner(self) -> $value {
                        self.0.into_inner()
                    }

                    /// Another thread may come between the load and the exchange.
                    pub fn try_update(
                        &self,
                        set: Ordering,
                        fetch: Ordering,
                        mut update: impl FnMut($value) -> Option<$value>,
                    ) -> Result<$value, $value> {
                        loop {
                            let old = self.load(fetch);
                            if self.compare_exchange(old, update(old).ok_or(old)?, set, fetch).is_ok() {
                                return Ok(old);
                            }
                        }
                    }
                }

                impl$(<$parameter>)? From<$value> for $name$(<$parameter>)? {
                    fn from(value: $value) -> Self {
                        Self::new(value)
                    }
                }

                impl$(<$parameter>)? core::ops::Deref for $name$(<$parameter>)? {
                    type Target = real::$name$(<$parameter>)?;

                    fn deref(&self) -> &Self::Target {
                        crate::offer_a_switch();
                        &self.0
                    }
                }
            )*};
        }

        scheduled! {
            AtomicBool(bool);
            AtomicI32(i32);
            AtomicPtr<T>(*mut T);
            AtomicU8(u8);
            AtomicU32(u32);
            AtomicU64(u64);
            AtomicUsize(usize);
        }
    }
}
