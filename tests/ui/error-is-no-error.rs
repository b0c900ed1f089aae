use modis_tools::tool;

/// Do it.
#[tool]
fn work() -> Result<u8, ()> {
    Err(())
}

fn main() {
    let _ = modis_tools::ToolRegistry::new().register(WorkTool);
}
