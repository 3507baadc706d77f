#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| clbake_fuzz::bundle(data));
