use modis_tools::tool_group;

struct Shop;

#[tool_group]
impl Shop {
    fn work(&self) {}
}

fn main() {
    let _ = modis_tools::ToolRegistry::new().include(Shop);
}
