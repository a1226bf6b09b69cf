//! Prime table sizes. The arguments are below 2^33, so nothing here overflows.

use primal_check::miller_rabin as is_prime;

/// The least prime that is at least `n`.
pub fn prime_from(n: u64) -> u64 {
    (n..).find(|&candidate| is_prime(candidate)).expect("there is a prime below 2n + 3")
}

/// The least prime that is at least `n` and is `k * 2^e + 1` for an odd `k < 2^e`.
pub fn proth_prime_from(n: u64) -> u64 {
    let mut even = n.max(3) - 1;
    loop {
        // Of Proth form means that the low half of the bits, rounded up, are zero.
        even = even.next_multiple_of(1 << (even.ilog2() + 1).div_ceil(2));
        if is_prime(even + 1) {
            return even + 1;
        }
        even += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn prime_by_trial(n: u64) -> bool {
        n >= 2 && (2..=n.isqrt()).all(|divisor| !n.is_multiple_of(divisor))
    }

    fn proth_by_definition(n: u64) -> bool {
        n >= 3 && (1..40).any(|e| (n - 1).is_multiple_of(1 << e) && (n - 1) >> e < 1 << e)
    }

    #[test]
    fn sizes_are_the_least_of_their_form() {
        let near_the_limit = [(1 << 32) - 700_000, (1 << 32) - 1, 1 << 32, (1 << 32) + 2];
        for n in (0..3000).chain([65_536, 65_537, 65_538]).chain(near_the_limit) {
            assert_eq!(Some(prime_from(n)), (n..).find(|&p| prime_by_trial(p)));
            let proth = (n..).find(|&p| proth_by_definition(p) && prime_by_trial(p));
            assert_eq!(Some(proth_prime_from(n)), proth, "from {n}");
        }
    }
}
