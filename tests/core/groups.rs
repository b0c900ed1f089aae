//! Several groups on one type, and groups on a trait's impl.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use modis_tools::{ToolRegistry, tool, tool_group};
use modis_tools_tests::call;

#[derive(Default)]
struct Shop(AtomicU32);

#[tool_group(prefix = "shop")]
impl Shop {
    const MOST: u32 = 9;

    /// Count the stock.
    #[tool]
    fn count(&self) -> u32 {
        self.0.load(SeqCst)
    }
}

#[tool_group(name = admin_tools, prefix = "admin")]
impl Shop {
    /// Set the stock.
    #[tool]
    async fn set(&self, #[arg(max = Self::MOST)] stock: u32) {
        self.0.store(stock, SeqCst);
    }
}

trait Supplier {
    type Amount;
    async fn count(&self, more: Self::Amount) -> Self::Amount;
}

#[tool_group(name = supplier_tools)]
impl Supplier for Shop {
    type Amount = u32;

    /// Count the stock after a delivery.
    #[tool]
    async fn count(&self, more: Self::Amount) -> Self::Amount {
        self.0.load(SeqCst) + more
    }
}

struct Fixed<T>(T);

#[tool_group]
impl<T: Copy + Into<u32> + Send + Sync + 'static> Supplier for Fixed<T> {
    type Amount = u32;

    /// Count.
    #[tool]
    async fn count(&self, more: u32) -> u32 {
        self.0.into() + more
    }
}

#[tokio::test]
async fn the_groups_of_one_type_share_its_value() {
    let (mut registry, shop) = (ToolRegistry::new(), Arc::new(Shop::default()));
    registry.include(shop.admin_tools()).unwrap();
    registry.include(shop.supplier_tools()).unwrap();
    registry.include(shop).unwrap();
    assert_eq!(registry.names(), ["admin.set", "count", "shop.count"]);

    assert!(!call(&registry, "admin.set", r#"{"stock":10}"#).await.is_ok());
    assert!(call(&registry, "admin.set", r#"{"stock":4}"#).await.is_ok());
    assert_eq!(call(&registry, "shop.count", "{}").await.content(), "4");
    assert_eq!(call(&registry, "count", r#"{"more":1}"#).await.content(), "5");
}

#[tokio::test]
async fn a_traits_impl_can_be_a_types_own_group() {
    let mut registry = ToolRegistry::new();
    registry.include(Fixed(2_u8)).unwrap();
    assert_eq!(call(&registry, "count", r#"{"more":1}"#).await.content(), "3");
}
