//! Tables of irregular forms, whose lines are `form RULE stem`.

use crate::error::{Error, Source};

pub struct IrregularFormLine<'a> {
    pub form: &'a str,
    pub rule_name: &'a str,
    pub stem: &'a str,
}

/// Returns the forms of a table, and one warning if some lines do not have three fields. As in
/// ACE, a short line is skipped and extra fields are ignored.
pub fn read_irregular_forms(source: &Source) -> (Vec<IrregularFormLine<'_>>, Option<Error>) {
    let (mut forms, mut malformed_lines) = (Vec::new(), Vec::new());
    for line in source.text.lines() {
        let fields = line.split_whitespace().take_while(|field| !field.starts_with(';'));
        // The LKB needs the whole table inside quotes.
        let fields: Vec<&str> = fields.filter(|&field| field != "\"").collect();
        if let [form, rule_name, stem, ..] = fields[..] {
            forms.push(IrregularFormLine { form, rule_name, stem });
        }
        if !matches!(fields.len(), 0 | 3) {
            malformed_lines.push(line);
        }
    }
    let warning = malformed_lines.first().map(|line| {
        let message = format!(
            "expected an irregular form, its rule and its stem; short lines are skipped and extra \
             fields are ignored (lines affected: {})",
            malformed_lines.len()
        );
        source.error_in(line, message).into_warning()
    });
    (forms, warning)
}
