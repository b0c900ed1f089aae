use modis_tools::tool;

/// Do it.
#[tool]
async fn work(#[arg(from_session)] _user: &str) {}

fn main() {
    let _ = modis_tools::ToolRegistry::new().register(WorkTool);
}
