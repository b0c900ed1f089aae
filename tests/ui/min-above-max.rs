use modis_tools::tool;

/// Do it.
#[tool]
fn work(#[arg(min = 5, max = -1)] _n: i8) {}

fn main() {
    let _ = modis_tools::ToolRegistry::new().register(WorkTool);
}
