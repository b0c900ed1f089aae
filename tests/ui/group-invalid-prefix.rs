use modis_tools::{tool, tool_group};

struct Shop;

#[tool_group(prefix = "my shop")]
impl Shop {
    /// Do it.
    #[tool]
    fn work(&self) {}
}

fn main() {
    let _ = modis_tools::ToolRegistry::new().include(Shop);
}
