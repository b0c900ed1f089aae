use modis_tools::{tool, tool_group};

struct Shop;

trait Work {
    fn work(&self);
}

#[tool_group]
impl Work for Shop {
    /// Do it.
    #[tool]
    fn work(&self) {}
}

fn main() {
    let _ = modis_tools::ToolRegistry::new().include(Shop);
}
