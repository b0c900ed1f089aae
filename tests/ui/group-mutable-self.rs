use modis_tools::{tool, tool_group};

struct Shop;

#[tool_group]
impl Shop {
    /// Do it.
    #[tool]
    fn work(&mut self) {}
}

fn main() {
    let _ = modis_tools::ToolRegistry::new().include(Shop);
}
