use modis_tools::{tool, tool_group};

struct Shop;

#[tool_group]
impl Shop {
    /// Buy.
    #[tool]
    fn buy(&self) {}
}

#[tool_group(name = "admin tools")]
impl Shop {
    /// Sell.
    #[tool]
    fn sell(&self) {}
}

fn main() {
    let _ = modis_tools::ToolRegistry::new().include(Shop);
}
