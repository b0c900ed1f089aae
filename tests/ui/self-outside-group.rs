use modis_tools::tool;

struct Shop;

impl Shop {
    /// Do it.
    #[tool]
    fn work(&self) {}
}

fn main() {
    Shop.work();
}
