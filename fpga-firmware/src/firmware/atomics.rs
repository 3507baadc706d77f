//! What LLVM and clbake's passes call in a kernel for atomics, fences and `volatile` loads.
//!
//! Each kernel has its own copy of those that it uses.

use clbake_format::overlay::*;

use super::hardware::{Word, forget_data, forget_line, trap};

/// C's `memory_order_relaxed` and `memory_order_release`, after which older data may stay cached.
const NOT_ACQUIRING: [u32; 2] = [0, 3];

fn forget(address: u32, order: u32) {
    if NOT_ACQUIRING.contains(&order) { forget_line(address) } else { forget_data() }
}

/// # Safety
/// `address` is a kernel's, and so any access that traps is the kernel's fault.
unsafe fn update(address: *mut u32, operation: u32, operand: u32, order: u32) -> u32 {
    let number = address.addr() as u32;
    // Past the cache there is no guard, and an address's top bits would change the operation.
    if !(GUARD_BYTES..CORE_MEMORY).contains(&number) {
        // SAFETY: the value is not used. The load only lets the tile note the address.
        unsafe { address.read_volatile() };
        trap();
    }
    let old = Word::shared(number).update(operation, operand);
    forget(number, order);
    old
}

macro_rules! updates {
    ($($name:ident: $operation:ident, $operand:expr;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(address: *mut u32, value: u32, order: u32) -> u32 {
            // SAFETY: a kernel is the caller.
            unsafe { update(address, $operation, $operand(value), order) }
        }
    )*};
}

updates! {
    __atomic_exchange_4: ATOMIC_SWAP, u32::from;
    __atomic_fetch_add_4: ATOMIC_ADD, u32::from;
    __atomic_fetch_sub_4: ATOMIC_ADD, u32::wrapping_neg;
    __atomic_fetch_and_4: ATOMIC_AND, u32::from;
    __atomic_fetch_or_4: ATOMIC_OR, u32::from;
    __atomic_fetch_xor_4: ATOMIC_XOR, u32::from;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __atomic_compare_exchange_4(
    address: *mut u32,
    expected: &mut u32,
    value: u32,
    on_success: u32,
    on_failure: u32,
) -> bool {
    let wanted = *expected;
    Word::register(CORE_EXPECTED).set(wanted);
    let order = if NOT_ACQUIRING.contains(&on_success) { on_failure } else { on_success };
    // SAFETY: a kernel is the caller.
    *expected = unsafe { update(address, ATOMIC_COMPARE_SWAP, value, order) };
    *expected == wanted
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __atomic_load_4(address: *const u32, order: u32) -> u32 {
    forget_line(address.addr() as u32);
    // SAFETY: a kernel is the caller.
    let value = unsafe { address.read_volatile() };
    forget(address.addr() as u32, order);
    value
}

/// Stores reach the shared memory at once, and in order.
#[unsafe(no_mangle)]
unsafe extern "C" fn __atomic_store_4(address: *mut u32, value: u32, _order: u32) {
    // SAFETY: a kernel is the caller.
    unsafe { address.write_volatile(value) }
}

#[unsafe(no_mangle)]
extern "C" fn __clbake_forget(address: u32, bytes: u32) {
    let last = address.wrapping_add(bytes - 1);
    (address / CACHE_LINE_BYTES..=last / CACHE_LINE_BYTES)
        .for_each(|line| forget_line(line * CACHE_LINE_BYTES));
}

#[unsafe(no_mangle)]
extern "C" fn __clbake_forget_all() {
    forget_data();
}
