//! Looking up host names from a statically linked program.

use std::ffi::{c_char, c_int};

/// Limits name lookup to `/etc/hosts` and DNS, which glibc has built in. For any other source a static
/// program loads the system's libraries, and those fit only the glibc that it was linked with.
#[allow(unsafe_code)]
pub fn use_built_in_resolver() {
    unsafe extern "C" {
        fn __nss_configure_lookup(database: *const c_char, sources: *const c_char) -> c_int;
    }
    // SAFETY: glibc only reads the two strings, which end in a zero byte and live for ever.
    unsafe { __nss_configure_lookup(c"hosts".as_ptr(), c"files dns".as_ptr()) };
}
