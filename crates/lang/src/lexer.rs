//! Text to tokens.

use crate::{Error, Span};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Token<'a> {
    /// Unsigned, so that `-3^2` negates the power.
    Number(f64),
    Name(&'a str),
    /// An operator, a bracket or a keyword.
    Mark(&'static str),
    EndOfLine,
    End,
}

/// Longer marks come before their prefixes.
const MARKS: [&str; 24] = [
    "**", "->", "<=", ">=", "==", "!=", "+", "-", "*", "/", "^", "@", "<", ">", "=", "(", ")", "[", "]", "{", "}", ",",
    ":", ".",
];
const KEYWORDS: [&str; 5] = ["and", "or", "not", "for", "in"];
/// Signs that arrive when a formula is pasted from a paper.
const TYPOGRAPHIC: [(char, &str); 6] = [('−', "-"), ('·', "*"), ('×', "*"), ('≤', "<="), ('≥', ">="), ('≠', "!=")];

pub(crate) fn tokenize(text: &str, origin: usize) -> Result<Vec<(Token<'_>, Span)>, Error> {
    let mut tokens = Vec::new();
    let mut open_brackets = 0_usize;
    let mut position = 0;
    while let Some(first) = text[position..].chars().next() {
        let rest = &text[position..];
        let span_of = |length: usize| Span { start: origin + position, end: origin + position + length };
        let (token, length) = if first == '#' {
            (None, rest.find('\n').unwrap_or(rest.len()))
        } else if first == ';' || (first == '\n' && open_brackets == 0) {
            (Some(Token::EndOfLine), 1)
        } else if first.is_whitespace() {
            (None, first.len_utf8())
        } else if rest.strip_prefix('.').unwrap_or(rest).starts_with(|next: char| next.is_ascii_digit()) {
            let length = number_length(rest);
            let number = rest[..length].parse().map_err(|_| Error::new(span_of(length), "this is not a number"))?;
            (Some(Token::Number(number)), length)
        } else if first.is_alphabetic() || first == '_' {
            let length = rest.find(|next| !continues_name(next)).unwrap_or(rest.len());
            let keyword = KEYWORDS.into_iter().find(|keyword| *keyword == &rest[..length]);
            (Some(keyword.map_or(Token::Name(&rest[..length]), Token::Mark)), length)
        } else if let Some(mark) = MARKS.into_iter().find(|mark| rest.starts_with(mark)) {
            match mark {
                "(" | "[" => open_brackets += 1,
                ")" | "]" => open_brackets = open_brackets.saturating_sub(1),
                _ => {}
            }
            (Some(Token::Mark(if mark == "**" { "^" } else { mark })), mark.len())
        } else if let Some((_, mark)) = TYPOGRAPHIC.into_iter().find(|(sign, _)| *sign == first) {
            (Some(Token::Mark(mark)), first.len_utf8())
        } else {
            return Err(unexpected(first, span_of(first.len_utf8())));
        };
        tokens.extend(token.map(|token| (token, span_of(length))));
        position += length;
    }
    let end = origin + text.trim_end().len();
    tokens.push((Token::End, Span { start: end, end }));
    Ok(tokens)
}

/// Superscripts are left out: `σ²` as one name would hide a missing square.
fn continues_name(next: char) -> bool {
    next.is_alphabetic() || next.is_ascii_digit() || next == '_' || ('₀'..='₉').contains(&next)
}

fn number_length(text: &str) -> usize {
    let digits = |from: usize| from + text[from..].bytes().take_while(u8::is_ascii_digit).count();
    let mut end = digits(0);
    if text[end..].starts_with('.') {
        end = digits(end + 1);
    }
    if text[end..].starts_with(['e', 'E']) {
        let first_digit = end + 1 + usize::from(text[end + 1..].starts_with(['+', '-']));
        if digits(first_digit) > first_digit {
            end = digits(first_digit);
        }
    }
    end
}

fn unexpected(character: char, span: Span) -> Error {
    let help = match character {
        '²' | '³' => Some("write a power with `^`, as in `σ^2`"),
        '\'' => Some("the transpose is `X.T`"),
        '&' | '|' | '!' => Some("the logical operators are `and`, `or` and `not`; the absolute value is `abs(x)`"),
        '%' => Some("the remainder is `mod(a, b)`, and a comment starts with `#`"),
        '√' => Some("the square root is `sqrt(x)`"),
        _ => None,
    };
    Error::new(span, format!("unexpected character `{}`", character.escape_debug())).with_help(help.map(String::from))
}
