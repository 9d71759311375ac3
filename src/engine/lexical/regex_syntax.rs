//! Translates the Perl syntax of Boost.Regex, which ACE uses, to that of `fancy_regex`.

use std::borrow::Cow;

/// The characters of the texts that an expression searches. ASCII classes compile much faster.
#[derive(Clone, Copy, PartialEq)]
pub enum CharacterSet {
    Unicode,
    Ascii,
}

/// Each character class with its names, its members and its ASCII members. The members are those of the C
/// library's UTF-8 locales, where a no-break space is punctuation and only ASCII has digits.
const CLASSES: [(&[&str], &str, &str); 15] = [
    (&["alpha"], r"\p{Alphabetic}[\p{Nd}&&[^0-9]]", "[:alpha:]"),
    (&["alnum"], r"\p{Alphabetic}\p{Nd}", "[:alnum:]"),
    (&["word", "w"], r"\p{Alphabetic}\p{Nd}_", "[:word:]"),
    (&["digit", "d"], "[:digit:]", "[:digit:]"),
    (&["xdigit"], "[:xdigit:]", "[:xdigit:]"),
    (&["upper", "u"], r"\p{Uppercase}\p{Lt}", "[:upper:]"),
    (&["lower", "l"], r"\p{Lowercase}\p{Lt}", "[:lower:]"),
    (&["punct"], r"[^\p{Alphabetic}\p{Nd}\p{Cc}\p{Cn}\p{Z}]\xA0\x{2007}\x{202F}", "[:punct:]"),
    (&["graph"], r"[^\p{Cc}\p{Cn}\p{Z}]\xA0\x{2007}\x{202F}", "[:graph:]"),
    (&["print"], r"[^\p{Cc}\p{Cn}\p{Zl}\p{Zp}]", "[:print:]"),
    (&["cntrl"], r"\p{Cc}\p{Zl}\p{Zp}", "[:cntrl:]"),
    (&["space", "s"], r"[\s&&[^\x85\xA0\x{2007}\x{202F}]]", "[:space:]"),
    (&["blank", "h"], r"\t[\p{Zs}&&[^\xA0\x{2007}\x{202F}]]", "[:blank:]"),
    (&["v"], r"\n-\r\x85\x{2028}\x{2029}", r"\n-\r"),
    (&["unicode"], r"\x{100}-\x{10FFFF}", r"\x{100}-\x{10FFFF}"),
];

/// The ASCII members of common Unicode properties, which Boost lacks.
const ASCII_PROPERTIES: [(&str, &str); 5] = [
    ("L", "[:alpha:]"),
    ("Lu", "[:upper:]"),
    ("Ll", "[:lower:]"),
    ("N", "[:digit:]"),
    ("Nd", "[:digit:]"),
];

/// Operators outside a class that `fancy_regex` spells differently.
const OPERATORS: [(&str, &str); 7] = [
    ("[[:<:]]", r"\<"),
    ("[[:>:]]", r"\>"),
    (r"\`", r"\A"),
    (r"\'", r"\z"),
    (r"\C", "."),
    (r"\X", r"(?>\P{M}\p{M}*)"),
    (r"\E", ""),
];

/// Returns the Boost `expression` in the syntax of `fancy_regex`, for texts in `character_set`.
pub fn translate_regex(expression: &str, character_set: CharacterSet) -> String {
    let mut output = String::with_capacity(expression.len());
    // The offset in `output` of the members of the open class.
    let mut class_start: Option<usize> = None;
    let mut rest = expression;
    while let Some(character) = rest.chars().next() {
        if let Some((translation, length)) =
            translate_construct(rest, class_start.is_some(), character_set)
        {
            output.push_str(&translation);
            rest = &rest[length..];
            continue;
        }
        rest = &rest[character.len_utf8()..];
        match (character, class_start) {
            ('[', None) => {
                class_start = Some(output.len() + 1 + usize::from(rest.starts_with('^')))
            }
            (']', Some(start)) if output.len() > start => class_start = None,
            ('[' | ']' | '&' | '~', Some(_)) | ('{' | '}' | ']', None) => output.push('\\'),
            ('-', Some(_)) if output.ends_with('-') => output.push('\\'),
            _ => {}
        }
        output.push(character);
    }
    output
}

/// Translates the escape, counted repeat or named class that starts `text`. Also returns its
/// length in `text`.
fn translate_construct(
    text: &str,
    is_in_class: bool,
    character_set: CharacterSet,
) -> Option<(Cow<'_, str>, usize)> {
    if !text.starts_with(['\\', '[', '{']) {
        return None;
    }
    let operator = OPERATORS.iter().find(|(name, _)| !is_in_class && text.starts_with(name));
    if let Some(&(name, translation)) = operator {
        return Some((translation.into(), name.len()));
    }
    if let Some((name, is_negated, length)) = read_class_name(text, is_in_class)
        && let Some(members) =
            find_members(name, text.starts_with(['\\']) && length > 2, character_set)
    {
        let class = match (is_negated, is_in_class) {
            (true, _) => format!("[^{members}]").into(),
            (false, false) => format!("[{members}]").into(),
            (false, true) => members.into(),
        };
        return Some((class, length));
    }
    match text.as_bytes() {
        [b'\\', ..] => translate_escape(text, is_in_class),
        // A collating element or an equivalence class, of one character.
        [b'[', delimiter @ (b'.' | b'='), ..] if is_in_class => {
            let character = text[2..].chars().next()?;
            let end = 2 + character.len_utf8();
            let is_closed = text.as_bytes()[end..].starts_with(&[*delimiter, b']']);
            is_closed.then(|| (escape_character(character).into(), end + 2))
        }
        [b'{', ..] if !is_in_class => {
            let length = text.find('}')? + 1;
            let bounds = text[1..length - 1].replace(' ', "");
            let is_repeat = bounds.starts_with(|first: char| first.is_ascii_digit())
                && bounds.bytes().all(|byte| byte.is_ascii_digit() || byte == b',');
            is_repeat.then(|| (format!("{{{bounds}}}").into(), length))
        }
        _ => None,
    }
}

/// Reads `\w`, `\W`, `\p{name}` or `[:^name:]`. Returns the name, its negation and the length.
fn read_class_name(text: &str, is_in_class: bool) -> Option<(&str, bool, usize)> {
    match text.as_bytes() {
        [b'[', b':', ..] if is_in_class => {
            let (name, _) = text[2..].split_once(":]")?;
            Some((name.trim_start_matches('^'), name.starts_with('^'), name.len() + 4))
        }
        [b'\\', letter @ (b'p' | b'P'), b'{', ..] => {
            let (name, _) = text[3..].split_once('}')?;
            Some((name, *letter == b'P', name.len() + 4))
        }
        // Inside a class, `\v` is a vertical tab.
        [b'\\', b'v', ..] if is_in_class => None,
        [b'\\', letter, ..] if letter.is_ascii_alphabetic() => {
            Some((&text[1..2], letter.is_ascii_uppercase(), 2))
        }
        _ => None,
    }
}

/// Returns the members of a named class. `is_property` is true if it is written `\p{name}`.
fn find_members(
    name: &str,
    is_property: bool,
    character_set: CharacterSet,
) -> Option<&'static str> {
    if let Some((_, members)) =
        ASCII_PROPERTIES.iter().find(|(property, _)| is_property && *property == name)
    {
        return (character_set == CharacterSet::Ascii).then_some(members);
    }
    let has_name = |names: &[&str]| {
        names
            .iter()
            .any(|alias| alias.eq_ignore_ascii_case(name) && (name.len() > 1 || !is_property))
    };
    let &(_, members, ascii_members) = CLASSES.iter().find(|(names, ..)| has_name(names))?;
    Some(if character_set == CharacterSet::Ascii { ascii_members } else { members })
}

fn translate_escape(text: &str, is_in_class: bool) -> Option<(Cow<'_, str>, usize)> {
    let escaped = text[1..].chars().next()?;
    let length = 1 + escaped.len_utf8();
    let rest = &text[length..];
    let copy_prefix = |length: usize| Some((text[..length].into(), length));
    let make_literal = |code: u32, length| Some((format!(r"\x{{{code:X}}}").into(), length));
    match escaped {
        'Q' if !is_in_class => {
            let (literal, _) = rest.split_once(r"\E").unwrap_or((rest, ""));
            Some((
                literal.chars().map(escape_character).collect::<String>().into(),
                2 + literal.len(),
            ))
        }
        'c' => make_literal(
            u32::from(*rest.as_bytes().first().filter(|byte| byte.is_ascii())?) % 32,
            3,
        ),
        '0' => {
            let digits = rest.bytes().take(3).take_while(|digit| matches!(digit, b'0'..=b'7'));
            let code = digits.clone().fold(0, |code, digit| 8 * code + u32::from(digit - b'0'));
            make_literal(code, 2 + digits.count())
        }
        // To `fancy_regex`, `\g` calls a group. To Boost it is a back-reference.
        'g' | 'k' if rest.starts_with('{') => {
            let (name, _) = rest[1..].split_once('}')?;
            Some((format!(r"\k<{name}>").into(), name.len() + 4))
        }
        'g' if rest.starts_with(|digit: char| digit.is_ascii_digit()) => Some(("\\".into(), 2)),
        'p' | 'P' | 'x' if rest.starts_with('{') => copy_prefix(text.find('}')? + 1),
        '<' | '>' | 'A' | 'B' | 'G' | 'K' | 'R' | 'Z' | 'k' | 'z' if !is_in_class => {
            copy_prefix(length)
        }
        '1'..='9' | 'a' | 'b' | 'e' | 'f' | 'n' | 'p' | 'P' | 'r' | 't' | 'v' | 'x' => {
            copy_prefix(length)
        }
        // Any other escaped character is a literal.
        _ => Some((escape_character(escaped).into(), length)),
    }
}

fn escape_character(character: char) -> String {
    let is_special = r"\.+*?()|[]{}^$#&-~".contains(character);
    if is_special { format!("\\{character}") } else { character.into() }
}
