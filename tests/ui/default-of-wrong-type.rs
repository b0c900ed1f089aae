use modis_tools::tool;

/// Do it.
#[tool]
fn work(#[arg(default = true)] _n: u8) {}

fn main() {
    let _ = modis_tools::ToolRegistry::new().register(WorkTool);
}
