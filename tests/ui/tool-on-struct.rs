/// A shop.
#[modis_tools::tool]
struct Shop;

fn main() {
    let _ = Shop;
}
