//! Sums the health values of each level argument. Without arguments it exits immediately.

#[derive(serde::Deserialize)]
struct Level {
    entities: Vec<Entity>,
}

#[derive(serde::Deserialize)]
struct Entity {
    health: u64,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    for path in std::env::args().skip(1) {
        let level: Level = serde_json::from_slice(&std::fs::read(path)?)?;
        println!("REVISION: {}", level.entities.iter().map(|entity| entity.health).sum::<u64>());
    }
    Ok(())
}
