//! Which part of a page is its main content.

use modis_tools::web::Page;

use crate::extraction::{URL, assert_converts, markdown};

/// Enough paragraphs to make a page long.
fn prose() -> String {
    paragraphs("the subject", 20)
}

fn paragraphs(topic: &str, count: usize) -> String {
    let sentence = "and goes on for about as long as a sentence in an article does";
    (0..count)
        .map(|n| format!("<p>Sentence {n} says something of {topic}, {sentence}.</p>"))
        .collect()
}

#[test]
fn an_article_loses_its_furniture_and_nothing_else() {
    let page = Page::from_html(include_str!("support/article.html"), URL).unwrap();
    assert_eq!(page.title(), "Tides explained | Harbour Notes");
    let text = page.markdown();
    assert!(text.starts_with("# Tides explained\n\nThe Moon pulls"), "{text}");
    assert!(
        text.contains(
            "\n\n## Ranges\n\n| Place | Range (m) |\n| --- | --- |\n| Bay of Fundy | 16 |\n"
        ),
        "{text}"
    );
    assert!(
        text.contains("![A tide chart](https://example.com/images/chart.png)\n\nOne day of tides.")
    );
    assert!(
        text.ends_with(
            "```python\ndef height(hours):\n    return cos(2 * pi * hours / 12.42)\n```"
        ),
        "{text}"
    );
}

#[test]
fn a_short_page_comes_through_whole() {
    let html =
        "<nav><a href=/>Home</a></nav><main>Closed today.</main><footer>Call 555 0100.</footer>";
    assert_eq!(markdown(html), "[Home](https://example.com/)\n\nClosed today.\n\nCall 555 0100.");
}

#[test]
fn furniture_is_found_without_landmarks() {
    let links = "<a href=/a>Another section</a> ".repeat(8);
    let html = format!(
        "<div id=menu>Menu</div><div>{links}</div><div class='with-sidebar'><h1>Title</h1>{}\
         <div class='left sidebar'>Sponsors</div></div><div class=site-footer>Imprint</div>",
        prose()
    );
    assert_eq!(markdown(&html), format!("# Title\n\n{}", markdown(&prose())));
}

#[test]
fn content_that_looks_like_furniture_is_kept() {
    let prose = prose();
    let index = "<li><a href=/a>A chapter of the manual</a>".repeat(60);
    for html in [
        format!("<main>{prose}<aside class=note>KEPT</aside></main>"),
        format!("<main>{prose}<div id=cookie-objects>KEPT</div></main>"),
        format!("<main>{prose}<div class=related-work>KEPT{prose}</div>{prose}</main>"),
        format!("<main>{prose}<h2><button>KEPT</button></h2></main>"),
        format!("<article>{prose}{prose}</article><article>KEPT{prose}</article>"),
        format!("<main>{prose}<p>See <span class=tooltip>KEPT</span> and go on.</main>"),
        format!("<main>{prose}<table><tr><td><span class=sr-only>KEPT</span></table></main>"),
        format!("<main>{prose}<div class='hidden md:block'>KEPT</div></main>"),
        format!("<main>{prose}<div class=hidden><pre>KEPT</pre></div></main>"),
        format!("<main>{prose}<div class=signature>fn KEPT(a, b)</div></main>"),
        format!("<main>{prose}<aside>KEPT, as <a href=/a>this</a> says</aside></main>"),
        format!("<main>{prose}<div class=author>By KEPT</div></main>"),
        format!("<main>{prose}<div class='tag-cookies'>KEPT</div></main>"),
        format!(
            "<main>{prose}<ul><li><a href=/a>KEPT, the download for every system</a></ul></main>"
        ),
        format!("<main>{prose}<pre>a</pre><section id=comments>KEPT</section></main>"),
        format!("<main><div class=a>{prose}<pre>a</pre></div><div>KEPT</div></main>"),
        format!("<h1>KEPT</h1><article>{prose}</article>"),
        format!("<form class=nav-wrapper>KEPT{prose}</form>"),
        format!("<main>{prose}<div class=market-share>KEPT</div></main>"),
        format!("{prose}<table><tr><td class=share>KEPT</table>"),
        format!("{prose}<button>Is this question KEPT?</button>"),
        "<div class=menu-item>KEPT: soup of the day, with bread</div>".repeat(40),
        format!("<main>{prose}<div role=tabpanel hidden>KEPT</div></main>"),
        format!("<main>{prose}<button disabled>KEPT</button></main>"),
        format!("<main></main><div>KEPT{prose}</div>"),
        format!("<nav>KEPT<ul>{index}</ul></nav>"),
        format!("<div aria-hidden=true>KEPT{prose}</div>"),
    ] {
        assert!(markdown(&html).contains("KEPT"), "{}", html.replace(&prose, "..."));
    }
}

#[test]
fn a_headline_above_the_main_element_is_kept_but_not_the_sites_name() {
    let (main, text) = (format!("<main>{}</main><p>Imprint", prose()), markdown(&prose()));
    assert_converts(&[
        (
            &format!("<p>Offer<div><h1>Title</h1><p>Summary</div>{main}"),
            &format!("# Title\n\nSummary\n\n{text}"),
        ),
        (
            &format!(
                "<header><nav><a href=/>All the sections</a></nav><h1>Title</h1></header>{main}"
            ),
            &format!("# Title\n\n{text}"),
        ),
        (&format!("<h1><a href=/>Site</a></h1>{main}"), &text),
        (&format!("<a href=/><h1>Site</h1></a>{main}"), &text),
    ]);
}

#[test]
fn a_consent_banner_is_known_by_its_id() {
    for id in ["cookie-banner", "cookieNotice", "onetrust-consent-sdk", "CybotCookiebotDialog"] {
        assert_eq!(
            markdown(&format!("<div id={id}>We track.</div>{}", prose())),
            markdown(&prose())
        );
    }
}

#[test]
fn what_serves_the_site_goes_to_the_rest_of_the_page() {
    let (prose, other) = (prose(), paragraphs("GONE", 2));
    let consent = paragraphs("GONE", 60);
    for html in [
        format!("{prose}<div role=dialog>{consent}</div>"),
        format!("<main>{prose}<div class=relatedPosts><a href=/a>More</a>{other}</div></main>"),
        format!("<main>{prose}<form><label>GONE</label><input></form></main>"),
        format!("<main>{prose}<div class=author-box>{other}</div></main>"),
        format!("<main><h1>Title<button>GONE</button></h1>{prose}</main>"),
        format!("<main>{prose}<div class=d-none>GONE</div></main>"),
        format!(
            "<main>{prose}<div><a href=/a>GONE: another story that may interest you</a></div></main>"
        ),
        format!("<main><div class=post>{prose}<div class=signature>GONE</div></div></main>"),
        format!("<div>GONE</div><h1>Title</h1><div>{prose}</div>"),
        format!("<div>{prose}</div><div>{other}</div>"),
        format!("<main>{prose}<section id=comments>{consent}</section></main>"),
    ] {
        let (page, shape) = (Page::from_html(&html, URL).unwrap(), html.replace(&prose, "..."));
        assert!(page.markdown().contains("Sentence 19 says something of the subject"), "{shape}");
        assert!(!page.markdown().contains("GONE") && page.rest().contains("GONE"), "{shape}");
        assert!(!page.rest().contains("the subject"), "{shape}");
    }
}

#[test]
fn an_article_is_never_lost_to_its_comments() {
    let (article, comments) = (prose(), paragraphs("a reader's day", 200));
    for html in [
        format!("<div role=main><h1>Title</h1>{article}</div><div role=main>{comments}</div>"),
        format!("<article>{article}</article><main>{comments}</main>"),
        format!("<div>{article}</div><div>{comments}</div>"),
        format!("<div>{article}</div><article>{comments}</article>"),
    ] {
        assert!(markdown(&html).contains(&markdown(&article)), "{}", &html[..40]);
    }
}

#[test]
fn the_replies_of_a_thread_are_its_content() {
    let replies = format!("<div class=comments>{}</div>", paragraphs("KEPT", 9));
    for start in [
        format!("<body class=forum-page>{}", prose()),
        format!("<script type=application/ld+json>{{\"@type\":\"QAPage\"}}</script>{}", prose()),
        format!("<div itemtype=https://schema.org/DiscussionForumPosting>{}", prose()),
        "<h1>A question</h1><p>Why?</p>".into(),
    ] {
        assert!(markdown(&format!("{start}{replies}")).contains("KEPT"), "{}", &start[..30]);
    }
}

#[test]
fn a_copy_for_another_screen_comes_once_but_a_shared_fact_stays() {
    let (prose, slide) = (prose(), format!("<div>{}</div>", paragraphs("TWICE", 2)));
    let count =
        |html: String| markdown(&format!("<main>{prose}{html}</main>")).matches("TWICE").count();
    assert_eq!(count(format!("{slide}<p>Between</p>{slide}")), 2);
    assert_eq!(count("<div>TWICE: trying again</div>".repeat(4)), 4);
    assert_eq!(count(format!("{slide}<pre>code</pre>{slide}")), 4);
    assert_eq!(count("<h2>Plan</h2><ul><li>TWICE the storage<li>Support</ul>".repeat(2)), 2);
    assert_eq!(
        count(format!("<table>{}</table>", "<tr><td><p>TWICE the storage<td>1".repeat(2))),
        2
    );
}
