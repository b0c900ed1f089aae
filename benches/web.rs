//! Extraction against trafilatura on the Rust and Python manuals, and how it grows with the page.
//!
//! Run `scripts/setup/web.sh --bench` first. The Rust manual is rustup's `rust-docs`.

use std::hint::black_box;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use modis_tools::web::Page;
use modis_tools_benches::{medians, peak_memory_mb, report};

const PAGES_PER_MANUAL: usize = 25;
/// Smaller files only redirect.
const MIN_PAGE_BYTES: u64 = 4096;
/// Each byte of ten times the page may cost this many times as much and still count as linear.
const LINEAR: f64 = 1.2;

fn main() {
    let arguments: Vec<_> = std::env::args().collect();
    if let [_, flag, path] = &arguments[..]
        && flag == "--memory"
    {
        return print_memory(path);
    }
    let sysroot = Command::new("rustc").args(["--print", "sysroot"]).output().unwrap().stdout;
    let rust = Path::new(String::from_utf8(sysroot).unwrap().trim()).join("share/doc/rust/html");
    let python = peer("python-manual/usr/share/doc/python3.11/html/library");
    compare("The Rust book", &rust.join("book"));
    compare("Rust's std::io", &rust.join("std/io"));
    compare("Python's library reference", &python);

    let usual = std::fs::read_to_string(python.join("json.html")).unwrap();
    growth("Python's json page", |times| lengthened(&usual, times));
    growth("One table", |times| {
        format!("<table>{}", "<tr><td>A cell<td><a href=/a>b</a>".repeat(3000 * times))
    });
    growth("Unclosed tags", |times| "<div>Some text ".repeat(7000 * times));
}

fn peer(path: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../.peers").join(path);
    assert!(path.exists(), "{} is missing: run scripts/setup/web.sh --bench", path.display());
    path
}

fn extract(html: &str) -> Page {
    black_box(Page::from_html(html, "https://example.com/page").unwrap())
}

/// Pages at even steps through the folder, by name.
fn sample(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let is_page = |path: &PathBuf| {
        path.extension().is_some_and(|end| end == "html")
            && path.metadata().unwrap().len() >= MIN_PAGE_BYTES
    };
    let mut paths: Vec<_> = paths.filter(is_page).collect();
    paths.sort();
    (0..PAGES_PER_MANUAL).map(|n| paths[n * paths.len() / PAGES_PER_MANUAL].clone()).collect()
}

fn compare(manual: &str, folder: &Path) {
    let paths = sample(folder);
    let pages: Vec<_> = paths.iter().map(|path| std::fs::read_to_string(path).unwrap()).collect();
    let mut rival = Command::new(peer("trafilatura/bin/python"))
        .args(["-W", "ignore", "-c", include_str!("extract_with_trafilatura.py")])
        .args(&paths)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut replies = BufReader::new(rival.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(replies.next().unwrap(), "ready");

    let (mut our_chars, mut their_chars) = (0, String::new());
    let mut ours =
        || our_chars = pages.iter().map(|html| extract(html).markdown().chars().count()).sum();
    let mut theirs = || {
        writeln!(rival.stdin.as_ref().unwrap()).unwrap();
        their_chars = replies.next().unwrap();
    };
    let [ours, theirs] = medians(3, [&mut ours, &mut theirs]);
    rival.wait().unwrap();

    let kilobytes = pages.iter().map(String::len).sum::<usize>() / 1000;
    println!("{manual}, {} pages, {kilobytes} kB:", pages.len());
    println!(
        "  ours {ours:.1?} for {our_chars} characters, trafilatura {theirs:.1?} for {their_chars}"
    );
    println!("  {:.1} times as fast", theirs.div_duration_f64(ours));
    report("  our time over trafilatura's", ours.div_duration_f64(theirs), 0.2);
}

/// A Sphinx page with its sections repeated.
fn lengthened(page: &str, times: usize) -> String {
    let (start, end) =
        (page.find("<section").unwrap(), page.rfind("</section>").unwrap() + "</section>".len());
    [&page[..start], &page[start..end].repeat(times), &page[end..]].concat()
}

fn growth(what: &str, page: impl Fn(usize) -> String) {
    // Twelve times the content is ten times the page, since its frame stays the same.
    let (usual, large) = (page(1), page(12));
    let [short, long] = medians(15, [&mut || drop(extract(&usual)), &mut || drop(extract(&large))]);
    println!(
        "{what}: {} kB in {short:.1?}, {} kB in {long:.1?}",
        usual.len() / 1000,
        large.len() / 1000
    );
    let size = large.len() as f64 / usual.len() as f64;
    report("  time per byte, large over usual", long.div_duration_f64(short) / size, LINEAR);
    if let (Some(small), Some(big)) = (memory(&usual), memory(&large)) {
        println!("  {small:.1} MB and {big:.1} MB");
        report("  memory per byte, large over usual", big / small / size, LINEAR);
    }
}

/// The megabytes that extracting `html` adds to the peak of a new process.
fn memory(html: &str) -> Option<f64> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(html.as_bytes()).unwrap();
    let child =
        Command::new(std::env::current_exe().unwrap()).arg("--memory").arg(file.path()).output();
    String::from_utf8(child.unwrap().stdout).unwrap().trim().parse().ok()
}

fn print_memory(path: &str) {
    let html = std::fs::read_to_string(path).unwrap();
    // Brings the program's own code into memory, which would otherwise count.
    extract("<table><tr><td><a href=/a>b</a><td><pre>c</pre></table>");
    let before = peak_memory_mb();
    let _page = extract(&html);
    if let (Some(before), Some(after)) = (before, peak_memory_mb()) {
        println!("{}", after - before);
    }
}
