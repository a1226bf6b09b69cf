//! Seeded damage to good files. No result may panic or ask for more than the file holds.

use hashmesh_mesh::files::Format;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::{npy, parse, rows, ubc};

#[test]
fn damaged_files_are_read_or_refused() {
    const ALPHABET: &[u8] = b"0123456789,;\t \r\n\"'#!.-e()\0\xff\xc3";
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    for (format, good) in [
        (Format::Csv, b"Title\n# i,j,level,note\n0,0,0,\"a\"\n2.0,1,1e0,b\n".to_vec()),
        (Format::Npy, npy::npy("'>i2'", "(2, 3)", &[0, 0, 0, 0, 0, 0, 0, 2, 0, 1, 0, 1])),
        (Format::Text, ubc::SAMPLE.into()),
    ] {
        let (mut read, mut refused) = (0, 0);
        for _ in 0..3000 {
            let mut bytes = good.clone();
            for _ in 0..rng.random_range(1..4) {
                let at = rng.random_range(0..bytes.len() - 1);
                let byte = ALPHABET[rng.random_range(0..ALPHABET.len())];
                let (removed, added) = (rng.random_range(0..2), [0, 1, 1, 10][at % 4]);
                bytes.splice(at..at + removed, std::iter::repeat_n(byte, added));
            }
            match parse(format, &bytes) {
                Ok(mesh) => {
                    assert!(rows(&mesh).len() <= bytes.len() / 3);
                    read += 1;
                }
                Err(_) => refused += 1,
            }
        }
        assert!(read > 100 && refused > 100, "{format:?}: {read} read, {refused} refused");
    }
}
