//! Skills with `disable-model-invocation`, which are for the user to call for.

use modis_tools::ToolRegistry;
use modis_tools::builtins::{skill_tool, skills_group};
use modis_tools::skills::{
    SkillMode, SkillRegistry, build_skill_system_prompt, build_skill_tool_prompt,
};
use modis_tools_tests::call;
use serde_json::json;

use crate::home::Home;

fn load(home: &Home, field: &str) -> SkillRegistry {
    let file = format!("---\nname: ship\ndescription: Deploys.\n{field}\n---\nPush the button.\n");
    home.write("ship/SKILL.md", &file).load()
}

#[test]
fn no_prompt_lists_one() {
    let home = Home::with_skills(&["tidy"]);
    for (field, is_listed) in [
        ("disable-model-invocation: true", false),
        ("disable_model_invocation: 'True'", false),
        ("disable-model-invocation: false", true),
    ] {
        let skills = load(&home, field);
        assert_eq!(skills.get("ship").unwrap().is_for_model(), is_listed);
        let system = build_skill_system_prompt(&skills, SkillMode::ShellOnly, None);
        for prompt in [system, build_skill_tool_prompt(&skills)] {
            assert!(prompt.contains("tidy") && prompt.contains("Deploys") == is_listed, "{prompt}");
        }
    }
}

#[tokio::test]
async fn only_the_host_can_start_one() {
    let home = Home::with_skills(&["tidy"]);
    let skills = load(&home, "disable-model-invocation: true");
    let mut registry = ToolRegistry::new();
    registry.include(skills_group(skills.clone())).unwrap();
    registry.include(skill_tool(skills.clone())).unwrap();
    assert!(!call(&registry, "skills.list", json!({})).await.content().contains("Deploys"));
    assert!(!call(&registry, "skill", json!({"name": "shipp"})).await.content().contains("`ship`"));
    for (tool, arguments) in [
        ("skill", json!({"name": "ship"})),
        ("skills.read", json!({"name": "ship"})),
        ("skills.read_resource", json!({"name": "ship", "path": "SKILL.md"})),
        ("skills.system_prompt", json!({"active_skill": "ship"})),
    ] {
        let result = call(&registry, tool, arguments).await;
        assert!(!result.is_ok(), "{tool}: {}", result.content());
    }
    let prompt = build_skill_system_prompt(&skills, SkillMode::ToolsOnly, skills.get("ship").ok());
    assert!(prompt.contains("Push the button."), "{prompt}");
}
