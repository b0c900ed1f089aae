//! BM25 over the stems of words, and over their letters three at a time, which forgives slips and
//! finds `chat` in `wechat`.
//!
//! Building notes only which tools have which word. A term's scores are worked out from its words
//! when a query first has it.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, Hash, Hasher, RandomState};
use std::sync::OnceLock;

use rust_stemmers::{Algorithm, Stemmer};

use super::words::{Splitter, is_filler, is_unspaced, texts_of};
use crate::ToolDefinition;

/// BM25's usual constants: how soon repeats stop counting, and how much a long text is marked down.
const K1: f32 = 1.2;
const B: f32 = 0.75;
/// What letters count for, where the best match by stems has 1.
const LETTERS_WEIGHT: f32 = 1.0 / 3.0;

/// A tool's position, and a weight or a score.
type Posting = (u32, f32);

/// Building mostly waits for memory, so its table is small: it knows a word by its hash alone.
#[derive(Default)]
struct AlreadyHashed(u64);

impl Hasher for AlreadyHashed {
    fn write_u64(&mut self, hash: u64) {
        self.0 = hash;
    }

    fn write(&mut self, _: &[u8]) {
        unreachable!("the keys are numbers")
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

/// The place of a word that has no postings.
const FILLER: u32 = u32::MAX;
const NO_TOOL: u32 = u32::MAX;

pub(super) struct Index {
    /// For each word, the tools that have it.
    postings: Vec<Vec<Posting>>,
    stems: Terms<String>,
    letters: Terms<[char; 3]>,
}

impl Index {
    pub(super) fn new(tools: &[ToolDefinition]) -> Self {
        // Each word's place in `postings`, and the last tool that had it.
        let mut seen = HashMap::<u64, (u32, u32), BuildHasherDefault<AlreadyHashed>>::default();
        let (mut words, mut postings) = (Vec::<String>::new(), Vec::<Vec<Posting>>::new());
        let (hasher, mut splitter) = (RandomState::new(), Splitter::default());
        for (at, tool) in (0..).zip(tools) {
            texts_of(tool, |text, weight| {
                splitter.split(text, |word| {
                    let mut hash = hasher.build_hasher();
                    hash.write(word.as_bytes());
                    let (place, last) = seen.entry(hash.finish()).or_insert_with(|| {
                        if is_filler(word) {
                            return (FILLER, NO_TOOL);
                        }
                        words.push(word.to_owned());
                        postings.push(Vec::new());
                        (words.len() as u32 - 1, NO_TOOL)
                    });
                    let Some(postings) = postings.get_mut(*place as usize) else { return };
                    match postings.last_mut().filter(|_| *last == at) {
                        Some((_, sum)) => *sum += weight,
                        None => postings.push((at, weight)),
                    }
                    *last = at;
                });
            });
        }
        let stems = Terms::new(words.iter().map(|word| vec![stem(word)]), &postings, tools.len());
        let letters = Terms::new(words.iter().map(|word| triples(word)), &postings, tools.len());
        Self { postings, stems, letters }
    }

    /// How well each tool fits. One that shares nothing with the query has 0.
    pub(super) fn scores(&self, query: &str) -> Vec<f32> {
        let (mut stems, mut letters) = (Vec::new(), Vec::new());
        Splitter::default().split(query, |word| {
            if !is_filler(word) {
                stems.push(stem(word));
                letters.extend(triples(word));
            }
        });
        let mut scores = vec![0.0; self.stems.damping.len()];
        add_scaled(&mut scores, &self.stems.scores(&stems, &self.postings), 1.0);
        add_scaled(&mut scores, &self.letters.scores(&letters, &self.postings), LETTERS_WEIGHT);
        scores
    }
}

/// Adds scores of 0 or more, scaled so that the best of them is `weight`.
pub(super) fn add_scaled(sums: &mut [f32], scores: &[f32], weight: f32) {
    let best = scores.iter().fold(0.0, |best, score| if *score > best { *score } else { best });
    if best > 0.0 {
        let factor = weight / best;
        sums.iter_mut().zip(scores).for_each(|(sum, score)| *sum += score * factor);
    }
}

/// The English stem, by which `translating` finds `translation`.
fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}

/// Each letter with its neighbours. An unspaced character means something alone, and goes alone.
fn triples(word: &str) -> Vec<[char; 3]> {
    if word.starts_with(is_unspaced) {
        return word.chars().map(|c| [' ', c, ' ']).collect();
    }
    let mut window = [' '; 3];
    let slide = |c| {
        window = [window[1], window[2], c];
        window
    };
    let mut triples = Vec::with_capacity(word.len());
    triples.extend(word.chars().chain([' ']).map(slide).skip(1));
    triples
}

/// One way to turn words into terms.
struct Terms<K> {
    terms: HashMap<K, Term>,
    /// For each tool, the weight at which a term gets half of its full score.
    damping: Vec<f32>,
}

#[derive(Default)]
struct Term {
    words: Vec<usize>,
    scores: OnceLock<Vec<Posting>>,
}

impl<K: Eq + Hash> Terms<K> {
    fn new(
        of_words: impl Iterator<Item = Vec<K>>,
        postings: &[Vec<Posting>],
        count: usize,
    ) -> Self {
        let (mut terms, mut lengths) = (HashMap::<K, Term>::new(), vec![0.0; count]);
        for (word, own) in of_words.enumerate() {
            for (tool, weight) in &postings[word] {
                lengths[*tool as usize] += weight * own.len() as f32;
            }
            own.into_iter().for_each(|term| terms.entry(term).or_default().words.push(word));
        }
        let mean = lengths.iter().sum::<f32>() / count as f32;
        let damping = lengths.iter().map(|length| K1 * (1.0 - B + B * length / mean)).collect();
        Self { terms, damping }
    }

    fn scores(&self, query: &[K], postings: &[Vec<Posting>]) -> Vec<f32> {
        let mut sums = vec![0.0; self.damping.len()];
        for term in query.iter().filter_map(|term| self.terms.get(term)) {
            for (tool, score) in term.scores.get_or_init(|| self.work_out(term, postings)) {
                sums[*tool as usize] += score;
            }
        }
        sums
    }

    fn work_out(&self, term: &Term, postings: &[Vec<Posting>]) -> Vec<Posting> {
        let (mut weights, mut having) = (vec![0.0_f32; self.damping.len()], Vec::new());
        for (tool, weight) in term.words.iter().flat_map(|word| &postings[*word]) {
            if weights[*tool as usize] == 0.0 {
                having.push(*tool);
            }
            weights[*tool as usize] += weight;
        }
        let (all, some) = (weights.len() as f32, having.len() as f32);
        let rarity = ((all - some + 0.5) / (some + 0.5)).ln_1p();
        let score = |at: usize| rarity * weights[at] / (weights[at] + self.damping[at]);
        having.into_iter().map(|tool| (tool, score(tool as usize))).collect()
    }
}
