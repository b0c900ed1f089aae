use modis_tools::{tool, tool_group};

struct Shop;

#[tool_group]
impl Shop {
    /// Do it.
    #[tool]
    fn work(&self) {}

    /// Do it.
    #[tool(name = "work")]
    fn other(&self) {}
}

fn main() {
    let _ = modis_tools::ToolRegistry::new().include(Shop);
}
