//! Keeps the vector code in this crate.
//!
//! A function that is generic over the dimension is compiled anew in every crate that calls it, for
//! every instruction set and at that crate's optimisation level. For the hot loops that takes
//! minutes, and leaves a user's debug build slow.

/// Calls `function::<D>` through the copy that this crate compiles.
macro_rules! precompiled {
    ($function:ident::<$dim:ident>($($argument:expr),* $(,)?)) => {{
        #[inline(never)]
        fn address(dim: usize) -> *const () {
            if dim == 2 { $function::<2> as *const () } else { $function::<3> as *const () }
        }
        const { assert!($dim == 2 || $dim == 3) };
        // The first branch is never compiled, and gives the pointer its type.
        #[expect(clippy::missing_transmute_annotations, reason = "the other branch gives the type")]
        let function: fn($(precompiled!(@type $argument)),*) -> _ = if const { false } {
            $function::<$dim>
        } else {
            // SAFETY: the address is that of the very function in the other branch.
            unsafe { std::mem::transmute::<*const (), _>(address($dim)) }
        };
        function($($argument),*)
    }};
    (@type $argument:expr) => { _ };
}

pub(crate) use precompiled;
