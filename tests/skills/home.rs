//! A skills folder to write into.

use std::fs;
use std::path::{Path, PathBuf};

use modis_tools::skills::{Skill, SkillLoader, SkillRegistry, SkillSkip};
use tempfile::TempDir;

/// A temporary `skills` folder, with room beside it for files that are outside it.
pub(crate) struct Home(TempDir);

impl Home {
    pub(crate) fn new() -> Self {
        let home = Self(TempDir::new().unwrap());
        fs::create_dir(home.root()).unwrap();
        home
    }

    /// A home with clean skills of these names.
    pub(crate) fn with_skills(names: &[&str]) -> Self {
        let home = Self::new();
        for name in names {
            home.write(&format!("{name}/SKILL.md"), clean(name));
        }
        home
    }

    pub(crate) fn root(&self) -> PathBuf {
        self.0.path().join("skills")
    }

    pub(crate) fn path(&self, relative: &str) -> PathBuf {
        self.root().join(relative)
    }

    pub(crate) fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::write(self.with_parent(relative), content).unwrap();
        self
    }

    #[cfg(unix)]
    pub(crate) fn link(&self, relative: &str, target: impl AsRef<Path>) -> &Self {
        std::os::unix::fs::symlink(target, self.with_parent(relative)).unwrap();
        self
    }

    fn with_parent(&self, relative: &str) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub(crate) fn loader(&self) -> SkillLoader {
        SkillLoader::new().with_dir(self.root())
    }

    pub(crate) fn load(&self) -> SkillRegistry {
        SkillRegistry::from_home(self.root()).unwrap()
    }

    /// The one skill that loads, with nothing skipped.
    #[track_caller]
    pub(crate) fn only_skill(&self) -> Skill {
        let skills = self.load();
        match (skills.skills(), skills.inventory().skipped()) {
            ([skill], []) => skill.clone(),
            _ => panic!("expected one skill:\n{}", skills.inventory()),
        }
    }
}

/// A SKILL.md that keeps every rule.
pub(crate) fn clean(name: &str) -> String {
    format!("---\nname: {name}\ndescription: Does {name}.\n---\nSteps.\n")
}

/// A SKILL.md with this front matter.
pub(crate) fn fenced(front_matter: &str) -> String {
    format!("---\n{front_matter}\n---\nSteps.\n")
}

/// Loads `content` as tidy/SKILL.md. The home must live for as long as the skill is read.
#[track_caller]
pub(crate) fn tidy(content: impl AsRef<[u8]>) -> (Skill, Home) {
    let home = Home::new();
    home.write("tidy/SKILL.md", content);
    (home.only_skill(), home)
}

/// Why `content` is skipped as tidy/SKILL.md, having checked that the skills around it load.
#[track_caller]
pub(crate) fn skipped(content: impl AsRef<[u8]>) -> SkillSkip {
    let home = Home::with_skills(&["first", "zlast"]);
    let skills = home.write("tidy/SKILL.md", content).load();
    assert_eq!(names(&skills), ["first", "zlast"]);
    let [skip] = skills.inventory().skipped() else { panic!("{}", skills.inventory()) };
    assert_eq!(Path::new(skip.location()), home.path("tidy/SKILL.md"));
    skip.clone()
}

pub(crate) fn names(skills: &SkillRegistry) -> Vec<&str> {
    skills.skills().iter().map(Skill::name).collect()
}

#[track_caller]
pub(crate) fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}

#[track_caller]
pub(crate) fn assert_warns(skill: &Skill, part: &str) {
    assert_has(skill.warnings().join("\n"), part);
}

pub(crate) fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}

pub(crate) fn latin1(text: &str) -> Vec<u8> {
    text.chars().map(|c| u8::try_from(c).unwrap()).collect()
}
