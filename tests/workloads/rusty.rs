// rusty: calls put(3) on a Log whose level is Mid and whose total is -100.
#[derive(Clone, Copy)]
enum Level {
    _Low,
    Mid = 5,
}

struct Log {
    level: Level,
    total: i64,
}

trait Sink {
    fn put(&self, n: i32) -> i64;
}

impl Sink for Log {
    fn put(&self, n: i32) -> i64 {
        self.total + n as i64 + self.level as i64
    }
}

fn main() {
    Log { level: Level::Mid, total: -100 }.put(3);
}
