use modis_tools::tool;

/// Do it.
#[tool]
fn work(_a: u8, #[arg(rename = "a")] _b: u8) {}

fn main() {
    let _ = modis_tools::ToolRegistry::new().register(WorkTool);
}
