//! The same program for each library, with as few of that library's features as will do.

pub struct Library {
    pub name: &'static str,
    pub dependencies: String,
    /// The source of a program that registers this many tools and prints their definitions.
    pub source: fn(usize) -> String,
}

/// `template` once for each tool, with `NUMBER` replaced.
fn each(tools: usize, template: &str) -> String {
    (0..tools).map(|number| template.replace("NUMBER", &number.to_string())).collect()
}

/// A function for each tool, under `attribute`. `wrap` frames its return type and its value, at `@`.
fn functions(tools: usize, attribute: &str, wrap: [&str; 2]) -> String {
    let returned = wrap[0].replace('@', "String");
    let value = wrap[1].replace('@', r#"format!("NUMBER {id} {history:?}")"#);
    let function = format!(
        "/// Look up an order.
        #[{attribute}]
        async fn lookup_NUMBER(
            /// Order identifier.
            id: String,
            /// Whether to include status history.
            history: Option<bool>,
        ) -> {returned} {{ {value} }}\n"
    );
    each(tools, &function)
}

fn ours(tools: usize) -> String {
    let functions = functions(tools, "modis_tools::tool", ["@", "@"]);
    let registered = each(tools, "registry.register(LookupNUMBERTool).unwrap();");
    format!(
        r#"{functions} fn main() {{
            let mut registry = modis_tools::ToolRegistry::new();
            {registered}
            println!("{{:?}}", registry.definitions());
        }}"#
    )
}

fn llm_tool(tools: usize) -> String {
    let functions = functions(tools, "llm_tool::llm_tool", ["@", "@"]);
    let registered = each(tools, "registry.register(LookupNUMBER);");
    format!(
        r#"{functions} fn main() {{
            let mut registry = llm_tool::ToolRegistry::new();
            {registered}
            println!("{{:?}}", registry.definitions());
        }}"#
    )
}

fn rig(tools: usize) -> String {
    let wrap = ["Result<@, rig_core::tool::ToolExecutionError>", "Ok(@)"];
    let functions = functions(tools, "rig_core::rig_tool", wrap);
    let listed = each(tools, "Box::new(LookupNUMBER),");
    format!(
        r#"{functions} fn main() {{
            let tools: Vec<Box<dyn rig_core::tool::ErasedTool>> = vec![{listed}];
            tools.iter().for_each(|tool| println!("{{}}", tool.parameters()));
        }}"#
    )
}

fn rmcp(tools: usize) -> String {
    let parameters = each(
        tools,
        "#[derive(serde::Deserialize, schemars::JsonSchema)]
        struct LookupNUMBER {
            /// Order identifier.
            id: String,
            /// Whether to include status history.
            history: Option<bool>,
        }\n",
    );
    let methods = each(
        tools,
        r#"/// Look up an order.
        #[rmcp::tool]
        async fn lookup_NUMBER(&self, Parameters(sent): Parameters<LookupNUMBER>) -> String {
            format!("NUMBER {} {:?}", sent.id, sent.history)
        }
        "#,
    );
    format!(
        r#"use rmcp::{{handler::server::wrapper::Parameters, schemars}};
        {parameters} struct Shop;
        #[rmcp::tool_router] impl Shop {{ {methods} }}
        fn main() {{ println!("{{:?}}", Shop::tool_router().list_all()); }}"#
    )
}

pub fn libraries() -> [Library; 4] {
    const SERDE: &str = r#"serde = { version = "1", features = ["derive"] }"#;
    let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../modis-tools");
    let library = |name, dependencies, source| Library { name, dependencies, source };
    [
        library("modis-tools", format!("modis-tools = {{ path = {path:?} }}"), ours),
        library("llm-tool", format!("llm-tool = '0.10'\nschemars = '1'\n{SERDE}"), llm_tool),
        library(
            "rig",
            "rig-core = { version = '0.44', default-features = false, features = ['derive'] }"
                .into(),
            rig,
        ),
        library(
            "rmcp",
            format!(
                "rmcp = {{ version = '3.16', default-features = false, features = ['macros', 'server'] }}\n{SERDE}"
            ),
            rmcp,
        ),
    ]
}
