//! What holds for any input. `scripts/properties` runs these for longer, and `tests/js` has those
//! that need JavaScript.

mod changes;
mod messages;
mod results;
mod routes;
mod state;
mod uris;

use std::time::{Duration, Instant};

use fastrand::Rng;

/// A generator for each case, seeded with its number.
struct Cases {
    first: u64,
    next: u64,
    quick: u64,
    deadline: Option<Instant>,
}

/// `quick` cases, and as many more as `PROPERTY_SECONDS` allows, from `PROPERTY_SEED` on.
fn cases(quick: u64) -> Cases {
    let setting = |name| {
        std::env::var(name)
            .ok()
            .map(|text| text.parse::<u64>().expect(name))
    };
    let deadline =
        setting("PROPERTY_SECONDS").map(|seconds| Instant::now() + Duration::from_secs(seconds));
    let first = setting("PROPERTY_SEED").unwrap_or_default();
    Cases {
        first,
        next: first,
        quick,
        deadline,
    }
}

impl Iterator for Cases {
    type Item = Rng;

    fn next(&mut self) -> Option<Rng> {
        let goes_on = self.next - self.first < self.quick
            || self
                .deadline
                .is_some_and(|deadline| Instant::now() < deadline);
        self.next += u64::from(goes_on);
        goes_on.then(|| Rng::with_seed(self.next - 1))
    }
}

impl Drop for Cases {
    fn drop(&mut self) {
        println!(
            "{} cases, the last with PROPERTY_SEED={}",
            self.next - self.first,
            self.next.saturating_sub(1)
        );
    }
}

fn pick<T: Copy>(random: &mut Rng, all: &[T]) -> T {
    all[random.usize(..all.len())]
}

/// Made of whatever URLs, routers and JSON treat specially.
fn text(random: &mut Rng) -> String {
    const PIECES: &[&str] = &[
        "/", ".", "..", "%", "%2F", "%2e", "%25", "?", "#", "&", "=", "+", ";", " ", "\\", "{",
        "}", "[", "]", "*", ":", ",", "\"", "\n", "\0", "\x7f", "-", "a", "b", "7", "new", "é",
        "😀", "\u{feff}",
    ];
    (0..random.usize(..5))
        .map(|_| pick(random, PIECES))
        .collect()
}

/// Escapes all but letters and digits.
fn encoded(text: &str) -> String {
    let escape = |byte: u8| {
        if byte.is_ascii_alphanumeric() {
            char::from(byte).into()
        } else {
            format!("%{byte:02X}")
        }
    };
    text.bytes().map(escape).collect()
}

/// Valid JSON in any spelling, whose keys are among `a` to `e`.
fn json(random: &mut Rng, depth: usize) -> String {
    let space = |random: &mut Rng| pick(random, &["", "", "", " ", "\r\n\t"]);
    let joined = |random: &mut Rng, parts: Vec<String>| {
        let parts: Vec<_> = parts
            .iter()
            .map(|part| format!("{}{part}{}", space(random), space(random)))
            .collect();
        parts.join(",") + space(random)
    };
    match random.u8(if depth == 0 { 0..3 } else { 1..8 }) {
        0 => pick(random, &["null", "true", "false"]).to_owned(),
        1 => pick(
            random,
            &[
                "0",
                "-0",
                "7",
                "1.10",
                "-2E+3",
                "5e-1",
                "18446744073709551615",
                "null",
            ],
        )
        .to_owned(),
        2 => {
            let start = serde_json::to_string(&text(random)).unwrap();
            let more = pick(random, &[r"\ud83d\ude00", r"\\", r"\/\u00E9", "é", "word "])
                .repeat(pick(random, &[0, 1, 90]));
            format!("{}{more}\"", &start[..start.len() - 1])
        }
        3 | 4 => {
            let count = if depth == 1 && random.bool() {
                40
            } else {
                random.usize(..4)
            };
            let items = (0..count).map(|_| json(random, depth - 1)).collect();
            format!("[{}]", joined(random, items))
        }
        _ => {
            let mut keys = ["a", r"\u0062", "c", "d", "e"];
            random.shuffle(&mut keys);
            let keys = &keys[..random.usize(..=keys.len())];
            let member = |key| {
                format!(
                    "\"{key}\"{}:{}{}",
                    space(random),
                    space(random),
                    json(random, depth - 1)
                )
            };
            let members = keys.iter().map(member).collect();
            format!("{{{}}}", joined(random, members))
        }
    }
}
