//! HTML to Markdown.

use modis_tools::web::{Page, WebErrorKind};
use modis_tools_tests::seeded;
use proptest::prelude::*;

pub(crate) const URL: &str = "https://example.com/docs/page";

pub(crate) fn markdown(html: &str) -> String {
    Page::from_html(html, URL).unwrap().markdown().to_owned()
}

#[track_caller]
pub(crate) fn assert_converts(cases: &[(&str, &str)]) {
    let wrong = cases.iter().filter(|(html, expected)| markdown(html) != *expected);
    let wrong: Vec<_> =
        wrong.map(|(html, _)| format!("{html} gave {:?}", markdown(html))).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn code_loses_its_line_numbers() {
    assert_converts(&[
        (
            "<pre><span class=linenos>1</span>a\n<span class=linenos>2</span> b</pre>",
            "```\na\n b\n```",
        ),
        (
            "<table><tr><td class=linenos><div><pre>1\n2</pre></div><td><pre>a\nb</pre></table>",
            "```\na\nb\n```",
        ),
        ("<pre><span class=ln>a = 1</span></pre>", "```\na = 1\n```"),
    ]);
}

#[test]
fn highlighted_lines_of_code_stay_lines() {
    let line = |text| format!("<span class=highlight-code-line><b>{text}</b></span>");
    let (b, c) = (line("b // one"), line("c"));
    for code in [
        format!("a\n{b}{c}d"),
        format!("a\n{b}\n{c}\nd"),
        format!("a<br>{b}<br>{c}<br>d"),
        "a<div>b // one</div><div>c</div>d".into(),
    ] {
        assert_converts(&[(&format!("<pre>{code}</pre>"), "```\na\nb // one\nc\nd\n```")]);
    }
}

#[test]
fn a_thumbnail_yields_to_the_words_of_its_link() {
    assert_converts(&[
        ("<a href=/a><img src=/b alt=Kettle><p>Kettle</p></a>", "[Kettle](https://example.com/a)"),
        (
            "<a href=/a><img src=/b alt=Kettle></a>",
            "[![Kettle](https://example.com/b)](https://example.com/a)",
        ),
    ]);
}

#[test]
fn inline_markup() {
    assert_converts(&[
        ("a<b> b </b>c<i></i> &amp; <del>d</del>", "a **b** c & ~~d~~"),
        ("<b>a<strong>b</strong><p>c</p></b>", "**ab**\n\n**c**"),
        ("<i>**kwargs</i>", "*\\*\\*kwargs*"),
        ("a<br>b<br><br>c", "a\nb\n\nc"),
        ("10<sup>6</sup> hy&shy;phen a&nbsp;b", "10^6 hyphen a b"),
        ("<code>a`b</code> <kbd>Vec&lt;T&gt;</kbd>", "`` a`b `` `Vec<T>`"),
        (
            "<p># no heading<p>- no item<p>snake_case * 2",
            "\\# no heading\n\n\\- no item\n\nsnake_case * 2",
        ),
        ("<span>Colour</span><span>Red</span> <span>T</span><span>ide</span>", "Colour Red Tide"),
        ("<ruby>潮<rp>(</rp><rt>しお</rt><rp>)</rp></ruby>", "潮(しお)"),
        (
            "a<svg aria-label=Yes><text>b</text></svg><span role=img aria-label='4 stars'></span><svg><text>c</text></svg>",
            "a Yes 4 stars",
        ),
        ("<math alttext='x^2'><mi>x</mi></math>", "$x^2$"),
        ("<math><mfrac><mn>1</mn> <mrow><mi>a</mi><mo>+</mo><mn>2</mn></mrow></mfrac>", "1/(a+2)"),
        ("<math><msqrt><msup><mn>10</mn><mn>3</mn></msup></msqrt></math>", "√(10^3)"),
        (
            "a<span hidden>b</span><i style='color:red; display: none'>c</i><!-- d --><template>e</template>",
            "a",
        ),
        ("<noscript><p>Enable scripts</p></noscript>", "Enable scripts"),
    ]);
}

#[test]
fn links_are_absolute() {
    assert_converts(&[
        ("<a href='../a b?x=1&amp;y=2'>[1]</a>", "[\\[1\\]](https://example.com/a%20b?x=1&y=2)"),
        ("<base href=//cdn.example.org/v2/><a href=a>b</a>", "[b](https://cdn.example.org/v2/a)"),
        (
            "<a href=/a_(b)>c</a> <a href=/a)>d</a>",
            "[c](https://example.com/a_(b)) [d](https://example.com/a%29)",
        ),
        (
            "<a href='javascript:go()'>a</a> <a href=/b></a> <a href=mailto:c@example.com>c</a>",
            "a [c](mailto:c@example.com)",
        ),
        (
            "<a href=/a><h2>b</h2><p>c</p></a>",
            "## [b](https://example.com/a)\n\n[c](https://example.com/a)",
        ),
        (
            "<h2><a href=#a>b</a></h2><a href=#a>c</a>",
            "## b\n\n[c](https://example.com/docs/page#a)",
        ),
        (
            "<img src='data:,' data-src=a.png alt=b><img src=c.png>",
            "![b](https://example.com/docs/a.png)",
        ),
    ]);
}

#[test]
fn blocks() {
    assert_converts(&[
        (
            "<ol start=9><li>a<ul><li>b<li><p>c</ul><li>d<li></ol>e",
            "9. a\n   - b\n   - c\n10. d\n\ne",
        ),
        ("<ul><li><p>a<p>b<li><pre>c\n\nd</pre></ul>", "- a\n\n  b\n- ```\n  c\n  \n  d\n  ```"),
        ("<ul><li><input type=checkbox checked> a</ul>", "- [x] a"),
        ("a<blockquote><p>b<blockquote>c</blockquote></blockquote>d", "a\n\n> b\n>\n> > c\n\nd"),
        ("<h3>a<br>b</h3><h4></h4>c<hr>d", "### a b\n\nc\n\n---\n\nd"),
        ("<div class=highlight-sh><pre>\n a\n```</pre></div>", "````sh\n a\n```\n````"),
        ("<pre><div>a</div><div>  b</div></pre>", "```\na\n  b\n```"),
        ("<dl><dt>a<dd>b</dl>", "a\nb"),
    ]);
}

#[test]
fn tables() {
    assert_converts(&[
        (
            "<table><tr><td>a|b<td><p>c<p>d<tr><td>e</table>",
            "| | |\n| --- | --- |\n| a\\|b | c d |\n| e | |",
        ),
        (
            "<table><caption>T</caption><tr><th colspan=2>a<th>b<tr><td rowspan=2>c<td>d<td>e<tr><td>f<td>g</table>",
            "T\n\n| a | | b |\n| --- | --- | --- |\n| c | d | e |\n| c | f | g |",
        ),
        ("<table><tr><td><h1>a</h1><td>b<tr><td>c<td>d</table>", "# a\n\nb\nc d"),
        ("<table>a<tr><td>b</table>", "a\n\nb"),
    ]);
}

#[test]
fn deep_nesting_keeps_its_text() {
    for tag in [
        "<div>",
        "<ul><li>",
        "<ul>",
        "<b>",
        "<blockquote>",
        "<table><tr><td>",
        "<form><div></form>",
        "<b><div></b>",
    ] {
        let text = markdown(&format!("{}deep<script>code</script>", tag.repeat(3000)));
        assert!(text.contains("deep") && !text.contains("code"), "{tag}");
    }
}

#[test]
fn a_page_that_multiplies_itself_is_refused() {
    let attributes: String = (0..500).map(|n| format!(" a{n}")).collect();
    let copies_elements = format!("<p><b{attributes}>{}", "<p>x".repeat(5000));
    let copies_a_url =
        format!("<base href=/{}/>{}", "a".repeat(4000), "<a href=b>c</a>".repeat(9000));
    let copies_a_style = format!("<p><b style={}>{}", "a".repeat(100_000), "<p>x".repeat(5000));
    for html in [copies_elements, copies_a_url, copies_a_style] {
        assert_eq!(Page::from_html(&html, URL).unwrap_err().kind(), WebErrorKind::TooLarge);
    }
}

fn tag() -> impl Strategy<Value = String> {
    let names = "p div b i a ul ol li table tr td th caption thead pre code h1 h2 blockquote br hr sup dl dd form button";
    let attributes = vec![
        "",
        " href=/a",
        " colspan=3",
        " rowspan=2",
        " colspan=99999999999",
        " start=4294967295",
    ];
    let parts = (
        any::<bool>(),
        prop::sample::select(names.split(' ').collect::<Vec<_>>()),
        prop::sample::select(attributes),
    );
    parts.prop_map(
        |(closes, name, attribute)| {
            if closes { format!("</{name}>") } else { format!("<{name}{attribute}>") }
        },
    )
}

/// Markup that sends the parser into its rarer modes.
const ODDITIES: &str = "<svg> </svg> <math> <template> </template> <select> <option> </select> <frameset> </body> \
    </html> <table> <td> <a> </a> <b> </b> <p> <!--a--> <!-- <?a?> <title> <plaintext> <noscript> <picture> \
    <img/srcset=a,> <base/href=//> <pre> <h1> <li> é \0 &#0; &amp";

proptest! {
    #![proptest_config(seeded(1000))]
    #[test]
    fn any_markup_gives_a_page(parts in prop::collection::vec(prop::sample::select(ODDITIES.split(' ').collect::<Vec<_>>()), 0..40)) {
        prop_assert!(Page::from_html(&parts.concat(), URL).is_ok());
    }

    #[test]
    fn no_word_of_a_short_page_is_lost(tags in prop::collection::vec(tag(), 0..60)) {
        let html: String = tags.iter().enumerate().map(|(n, tag)| format!("{tag}é{n}é")).collect();
        let text = markdown(&html);
        for word in (0..tags.len()).map(|n| format!("é{n}é")) {
            prop_assert!(text.contains(&word), "no {word} in {text:?} from {html}");
        }
    }
}
