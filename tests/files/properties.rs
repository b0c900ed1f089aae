//! Changes to generated files in every encoding and style of line ending.

use modis_tools_tests::seeded;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::json;

use crate::project::{Encoding, Project, edit, patch};

/// A line as choices among an encoding's words and some ASCII ones.
type Words = Vec<usize>;

#[derive(Clone, Debug)]
struct Sample {
    encoding: Encoding,
    /// Each line's text and ending.
    lines: Vec<(String, &'static str)>,
    is_mixed: bool,
}

fn words() -> impl Strategy<Value = Words> {
    prop::collection::vec(0..8_usize, 0..4)
}

fn line(encoding: Encoding, words: &Words) -> String {
    let all = [encoding.words(), ["x", "=", "\t{", "}"]].concat();
    words.iter().map(|&word| all[word]).collect::<Vec<_>>().join(" ")
}

/// Files whose lines are numbered, so that each is unique. The first is never changed: it keeps
/// the evidence for the line ending in the file.
fn sample(encodings: &[Encoding]) -> impl Strategy<Value = Sample> + use<> {
    let styles = vec![["\n"; 2], ["\r\n"; 2], ["\r"; 2], ["\n", "\r\n"]];
    let lines = prop::collection::vec((words(), 0..2_usize), 1..8);
    (select(encodings.to_vec()), select(styles), lines, any::<bool>()).prop_map(
        |(encoding, style, lines, has_last_ending)| {
            let first = (format!("the {} end", encoding.words().repeat(4).join(" ")), style[0]);
            let rest = lines.iter().enumerate().map(|(number, (words, ending))| {
                (format!("[{number}] {};", line(encoding, words)), style[*ending])
            });
            let mut lines: Vec<_> = [first].into_iter().chain(rest).collect();
            if !has_last_ending {
                lines.last_mut().unwrap().1 = "";
            }
            Sample { encoding, lines, is_mixed: style[0] != style[1] }
        },
    )
}

impl Sample {
    fn bytes(&self) -> Vec<u8> {
        self.encoding
            .encode(&self.lines.iter().flat_map(|(text, end)| [text, *end]).collect::<String>())
    }

    fn as_read(&self) -> String {
        self.lines
            .iter()
            .flat_map(|(text, end)| [text.as_str(), if end.is_empty() { "" } else { "\n" }])
            .collect()
    }

    /// Some neighbouring lines, and new ones for them. There are no fewer if endings are mixed,
    /// since no inverse can know the ending of a line that is gone.
    fn change(&self, span: [Index; 2], new: &[Words]) -> (Vec<String>, Vec<String>) {
        let start = 1 + span[0].index(self.lines.len() - 1);
        let end = start + 1 + span[1].index(self.lines.len() - start);
        let old: Vec<String> = self.lines[start..end].iter().map(|line| line.0.clone()).collect();
        let count = if self.is_mixed { new.len().max(old.len()) } else { new.len() };
        let new = new.iter().cycle().take(count).enumerate();
        (
            old,
            new.map(|(number, words)| format!("({number}) {};", line(self.encoding, words)))
                .collect(),
        )
    }

    fn check_changed(&self, project: &Project, old: &[String], new: &[String]) {
        let expected = self.as_read().replacen(&old.join("\n"), &new.join("\n"), 1);
        assert_eq!(project.ok("read", self.encoding.stated(json!({"path": "a"}))), expected);
        if !self.is_mixed {
            let stored = self.encoding.encode(&expected.replace('\n', self.lines[0].1));
            assert_eq!(project.bytes("a"), stored);
        }
    }
}

fn update(path: &str, old: &[String], new: &[String]) -> String {
    format!("*** Update File: {path}\n@@\n-{}\n+{}", old.join("\n-"), new.join("\n+"))
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn an_edit_and_its_inverse_restore_the_bytes(
        sample in sample(&Encoding::ALL),
        span in any::<[Index; 2]>(),
        new in prop::collection::vec(words(), 1..6),
        kept in any::<Index>(),
    ) {
        let project = Project::with("a", sample.bytes());
        let (old, mut new) = sample.change(span, &new);
        new.insert(kept.index(new.len() + 1), kept.get(&old).clone());
        project.ok("edit", sample.encoding.stated(edit("a", &old.join("\n"), &new.join("\n"))));
        sample.check_changed(&project, &old, &new);
        project.ok("edit", sample.encoding.stated(edit("a", &new.join("\n"), &old.join("\n"))));
        prop_assert_eq!(project.bytes("a"), sample.bytes());
    }

    #[test]
    fn a_patch_and_its_inverse_restore_the_bytes(
        sample in sample(&Encoding::EVIDENT),
        span in any::<[Index; 2]>(),
        new in prop::collection::vec(words(), 1..6),
    ) {
        let project = Project::with("a", sample.bytes());
        let (old, new) = sample.change(span, &new);
        project.ok("apply_patch", patch(&update("a", &old, &new)));
        sample.check_changed(&project, &old, &new);
        project.ok("apply_patch", patch(&update("a", &new, &old)));
        prop_assert_eq!(project.bytes("a"), sample.bytes());
    }

    #[test]
    fn an_edit_beside_arbitrary_bytes_leaves_them_alone(
        before in prop::collection::vec(1..=255_u8, 0..40),
        after in prop::collection::vec(1..=255_u8, 0..40),
    ) {
        let file = |word: &[u8]| [b"text ", &before[..], word, &after[..]].concat();
        let project = Project::with("a", file(b"  marker  "));
        project.ok("edit", edit("a", "marker", "changed"));
        prop_assert_eq!(project.bytes("a"), file(b"  changed  "));
    }

    #[test]
    fn a_failed_patch_changes_nothing(
        sample in sample(&Encoding::EVIDENT),
        span in any::<[Index; 2]>(),
        good in prop::sample::subsequence(vec![0, 1, 2, 3], 1..=4).prop_shuffle(),
        bad in 0..7_usize,
        place in any::<Index>(),
    ) {
        let project = Project::with("a", sample.bytes());
        project.put("d/moved", sample.bytes()).put("gone", "x").put("other", "x\n");
        let (old, new) = sample.change(span, &[vec![0, 4]]);
        let sections = [
            update("a", &old, &new),
            update("d/moved\n*** Move to: e/f/moved", &old, &new),
            "*** Delete File: gone".to_owned(),
            "*** Add File: new/file\n+x".to_owned(),
        ];
        // The last two fail only while the files are being put in place.
        let failures = [
            "*** Update File: other\n-y\n+z".to_owned(),
            "*** Add File: other\n+x".to_owned(),
            "*** Delete File: missing".to_owned(),
            "*** Add File: ../outside\n+x".to_owned(),
            "*** Add File: other/below\n+x".to_owned(),
            "*** Add File: y\n+x\n*** Add File: y/below\n+x".to_owned(),
            format!("*** Add File: z/{}\n+x", "n".repeat(300)),
        ];
        let good: Vec<&str> = good.into_iter().map(|index| sections[index].as_str()).collect();
        let mut all = good.clone();
        all.insert(place.index(all.len() + 1), &failures[bad]);
        project.refuses("apply_patch", patch(&all.join("\n")), "");
        project.ok("apply_patch", patch(&good.join("\n")));
    }
}
