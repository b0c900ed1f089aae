use modis_tools::tool;

/// Do it.
#[tool]
async fn work() {
    let shared = std::rc::Rc::new(1);
    std::future::ready(()).await;
    drop(shared);
}

fn main() {
    let _ = modis_tools::ToolRegistry::new().register(WorkTool);
}
