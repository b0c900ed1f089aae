//! The guide's programs, which `build.rs` takes from the page. `GUIDE_STEP` says which one runs.

type Main = fn() -> anyhow::Result<()>;

include!(concat!(env!("OUT_DIR"), "/steps.rs"));

fn main() -> anyhow::Result<()> {
    let step: usize = std::env::var("GUIDE_STEP")?.parse()?;
    STEPS[step - 1]()
}
