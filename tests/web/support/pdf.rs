//! Writes small PDFs.

/// A PDF with one letter-sized page for each text. The texts are ASCII without parentheses.
/// A text with tabs is set in small type, and in columns.
pub(crate) fn pdf(title: &str, pages: &[&str]) -> Vec<u8> {
    let kids: String = (0..pages.len()).map(|page| format!("{} 0 R ", 5 + 2 * page)).collect();
    let mut objects = vec![
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        format!("<< /Type /Pages /Kids [{kids}] /Count {} >>", pages.len()),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>".to_owned(),
        format!("<< /Title ({title}) >>"),
    ];
    for text in pages {
        let show = |line: &str| {
            let back = 170 * line.matches('\t').count();
            format!("({}) Tj -{back} 0 Td ", line.replace('\t', ") Tj 170 0 Td ("))
        };
        let lines: String = text.lines().map(|line| format!("T* {}", show(line))).collect();
        let (size, leading) = if text.contains('\t') { (10, 12) } else { (24, 30) };
        let stream = format!("BT /F1 {size} Tf {leading} TL 72 720 Td {lines}ET");
        objects.push(format!(
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents {} 0 R \
             /Resources << /Font << /F1 3 0 R >> >> >>",
            objects.len() + 2
        ));
        objects.push(format!("<< /Length {} >>\nstream\n{stream}\nendstream", stream.len()));
    }
    let (mut file, mut offsets) = (String::from("%PDF-1.4\n"), String::new());
    for (number, object) in (1..).zip(&objects) {
        offsets += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let (size, start) = (objects.len() + 1, file.len());
    file += &format!("xref\n0 {size}\n0000000000 65535 f \n{offsets}");
    file += &format!(
        "trailer\n<< /Size {size} /Root 1 0 R /Info 4 0 R >>\nstartxref\n{start}\n%%EOF\n"
    );
    file.into_bytes()
}
