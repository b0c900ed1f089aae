use modis_tools::tool;

struct User;

/// Do it.
#[tool]
async fn work(#[arg(from_session, default)] _user: &User) {}

fn main() {
    let _ = modis_tools::ToolRegistry::new().register(WorkTool);
}
