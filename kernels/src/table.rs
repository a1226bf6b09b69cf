//! Sources of the hash tables.
//!
//! A table's source is [`PRELUDE`], then its kind's source, then [`INTERFACE`].

macro_rules! sources {
    ($($(#[$doc:meta])* $name:ident = $file:literal;)*) => {
        $($(#[$doc])* pub const $name: &str = include_str!(concat!("table/", $file));)*
    };
}

sources! {
    /// Types and macros, and the declarations of the functions that a kind defines.
    PRELUDE = "prelude.cl";
    /// The functions that kernels call.
    INTERFACE = "interface.cl";
    /// The kernels behind a device table's batch calls.
    BULK = "bulk.cl";

    /// What `perfect` and `sentinel` share.
    DIRECT = "direct.cl";
    /// The `perfect` kind.
    PERFECT = "perfect.cl";
    /// The `sentinel` kind.
    SENTINEL = "sentinel.cl";

    /// What the open-addressing policies share.
    GROUPS = "groups.cl";
    /// The open-addressing engine, which follows a hash, a probe sequence and a storage.
    OPEN = "open.cl";
    /// The multiply-and-shift hash.
    HASH_MIX = "hash_mix.cl";
    /// The hash modulo a large prime.
    HASH_MODULAR = "hash_modular.cl";
    /// Steps of 1.
    PROBE_LINEAR = "probe_linear.cl";
    /// Steps of 1, 2, 3 and so on.
    PROBE_QUADRATIC = "probe_quadratic.cl";
    /// A step that depends on the key.
    PROBE_PRIME_JUMP = "probe_prime_jump.cl";
    /// One slot to a group.
    STORAGE_SINGLE = "storage_single.cl";
    /// A 64-byte bucket to a group.
    STORAGE_BUCKET = "storage_bucket.cl";
}
