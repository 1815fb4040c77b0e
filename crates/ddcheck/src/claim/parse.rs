//! From the layout of a file to a claim.

use std::path::Path;

use ddcheck_lang::{Expression, Syntax};
use ddcheck_model::{FAMILIES, Fallback, Family, Kind};
use ddcheck_sim::Engine;
use ddcheck_verdict::{MOST_TRIALS, Rate, Verdict};
use indexmap::IndexMap;

use super::format::{
    self, At, Axis, Dataset, EngineName, Expectation, File, FileKeys, IncompleteRows, Simulate, Table, Value,
};
use super::reader::{Reader, unknown};
use super::{Assertion, Claim, Definition, Limit, RowRules, Spacing, Term, Theory, Trials, parse_tolerance};
use crate::data::{DIABETES, Data, MTCARS, Origin, Selection};
use crate::error::{Fault, Sources};
use crate::limits::{MAX_NAMES, MAX_POINTS, MAX_RIVALS};
use crate::{Error, catalogue};

/// `name` is the file as errors show it, and `folder` is where its sample file lies.
pub(crate) fn claim(id: &str, name: &str, text: &str, folder: &Path) -> Result<Claim, Error> {
    let mut claim = Claim::new(id);
    let reader = Reader::new(&mut claim.sources, name, text);
    match reader.file().and_then(|file| fill(&mut claim, &reader, file, folder)) {
        Ok(()) => Ok(claim),
        Err(fault) => Err(claim.sources.render(&fault)),
    }
}

fn fill(claim: &mut Claim, reader: &Reader, file: File, folder: &Path) -> Result<(), Fault> {
    settings(claim, reader, &file)?;
    for (name, term) in &file.params {
        define(claim, reader, name, Definition::Fixed(reader.term(term)?))?;
    }
    for (name, values) in &file.sweep {
        define(claim, reader, name, axis(reader, values)?)?;
    }
    if let Some(limit) = &file.limit {
        if limit.grow.is_empty() {
            return Err(reader.fault(limit, "`grow` must name what goes to infinity"));
        }
        let power = limit.rate.as_ref().map_or(Ok(1.0), |rate| reader.positive(rate))?;
        let grow = limit.grow.iter().map(|name| reader.name(name)).collect();
        claim.limit = Some(Limit { grow, rate: Rate { power, proven: limit.proven } });
    }
    claim.data = file.data.as_ref().map(|table| data(reader, table, folder)).transpose()?;
    if let Some(setup) = &file.setup {
        (claim.setup, claim.setup_text) = (reader.program(&setup.program)?, setup.program.trim().into());
    }
    claim.trials = file.simulate.as_ref().map(|simulate| trials(reader, simulate, folder)).transpose()?;
    if let Some(table) = &file.theory {
        claim.theory.name = table.name.clone();
        claim.theory.span = reader.span(table.range());
        claim.theory.syntax = theory(reader, table, &mut claim.sources)?;
    }
    for name in file.compare.iter().flatten() {
        claim.assertions.push(Assertion::comparison(reader.name(name)));
    }
    for check in &file.check {
        claim.assertions.push(Assertion::read(reader, check)?);
    }
    claim.shown = file.show.iter().flatten().map(|term| reader.term(term)).collect::<Result<_, _>>()?;
    if let Some(rival) = file.rival.get(MAX_RIVALS) {
        return Err(reader.fault(&rival.program, format!("a claim may have {MAX_RIVALS} rivals")));
    }
    for (number, rival) in (1..).zip(&file.rival) {
        let name = rival.name.clone().unwrap_or_else(|| format!("rival {number}"));
        claim.rivals.push((name, Theory { syntax: reader.program(&rival.program)?, ..Theory::default() }));
    }
    Ok(())
}

/// The keys above the first table.
fn settings(claim: &mut Claim, reader: &Reader, file: &File) -> Result<(), Fault> {
    if let Some(title) = &file.title {
        claim.title = title.replace(char::is_control, " ").split_whitespace().collect::<Vec<_>>().join(" ");
    }
    claim.source = file.source.clone();
    claim.notes = file.notes.iter().map(|note| note.replace(char::is_control, " ")).collect();
    claim.slow = file.slow;
    claim.exclude = reader.optional(&file.exclude)?;
    if file.expect == Some(Expectation::Refuted) {
        claim.expected = Verdict::Refuted;
    }
    if let Some(tolerance) = &file.tolerance {
        let text = match &**tolerance {
            Value::Number(number) => number.to_string(),
            Value::Text(text) => text.clone(),
        };
        claim.tolerance = parse_tolerance(&text).map_err(|complaint| reader.fault(tolerance, complaint))?;
    }
    claim.absolute_tolerance = file.absolute_tolerance.as_ref().map(|term| reader.positive(term)).transpose()?;
    if let Some(budget) = &file.budget {
        claim.budget = reader.positive(budget)?;
    }
    if let Some(trials) = file.first_trials.as_ref().filter(|trials| ***trials > MOST_TRIALS) {
        return Err(reader.fault(trials, format!("a check takes at most {MOST_TRIALS} trials")));
    }
    claim.first_trials = file.first_trials.as_deref().copied();
    claim.engine = match file.engine {
        None | Some(EngineName::Auto | EngineName::Structured) => Engine::Structured,
        Some(EngineName::Dense) => Engine::Dense,
        Some(EngineName::Literal) => Engine::Literal,
    };
    Ok(())
}

fn define(claim: &mut Claim, reader: &Reader, name: &At<String>, definition: Definition) -> Result<(), Fault> {
    if !Expression::parse(name, 0).is_ok_and(|expression| expression.as_name() == Some(name)) {
        let fault = reader.fault(name, format!("`{}` cannot be a name", **name));
        return Err(fault.with_help("a name has letters, digits and `_`, and starts with a letter".to_string()));
    }
    if claim.definitions.len() == MAX_NAMES {
        return Err(reader.fault(name, format!("a claim may have {MAX_NAMES} parameters")));
    }
    match claim.definitions.insert(name.to_string(), definition) {
        Some(_) => Err(reader.fault(name, format!("`{}` is in both [params] and [sweep]", **name))),
        None => Ok(()),
    }
}

fn axis(reader: &Reader, axis: &At<Axis>) -> Result<Definition, Fault> {
    let steps = match &**axis {
        Axis::List(terms) if terms.is_empty() => return Err(reader.fault(axis, "a sweep needs at least one value")),
        Axis::List(terms) if terms.len() > MAX_POINTS => {
            return Err(
                reader.fault(axis, format!("this list has {} points, and a sweep may have {MAX_POINTS}", terms.len()))
            );
        }
        Axis::List(terms) => {
            return Ok(Definition::List(terms.iter().map(|term| reader.term(term)).collect::<Result<_, _>>()?));
        }
        Axis::Range(steps) => steps,
    };
    let (term, spacing) = match (&steps.step, &steps.points, steps.log) {
        (Some(step), None, false) => (step, Spacing::Step),
        (None, Some(points), false) => (points, Spacing::Points),
        (None, Some(points), true) => (points, Spacing::LogPoints),
        _ => return Err(reader.fault(axis, "a range takes either `step`, or `points` with an optional `log = true`")),
    };
    Ok(Definition::Range([reader.term(&steps.from)?, reader.term(&steps.to)?, reader.term(term)?], spacing))
}

fn data(reader: &Reader, table: &At<format::Data>, folder: &Path) -> Result<Data, Fault> {
    let format::Data { dataset, file, target, drop, missing, incomplete_rows, folder: images, pool } = &**table;
    let has_table_keys =
        file.is_some() || target.is_some() || drop.is_some() || missing.is_some() || incomplete_rows.is_some();
    let has_image_keys = images.is_some() || pool.is_some();
    let origin = match (dataset, file, target) {
        (None, Some(file), Some(target)) if !has_image_keys => {
            let [drop, missing] = [drop, missing].map(|names| names.clone().unwrap_or_default());
            let drops_incomplete_rows = *incomplete_rows == Some(IncompleteRows::Drop);
            Origin::File(
                reader.path(folder, file)?,
                Selection { target: target.clone(), drop, missing, drops_incomplete_rows },
            )
        }
        (Some(Dataset::Images), ..) if !has_table_keys => Origin::Images {
            folder: images.as_ref().map(|images| reader.path(folder, images)).transpose()?,
            pool: pool.map_or(1, |pool| pool.get().into()),
        },
        (Some(Dataset::Mtcars), ..) if !has_table_keys && !has_image_keys => Origin::Embedded(&MTCARS),
        (Some(Dataset::Diabetes), ..) if !has_table_keys && !has_image_keys => Origin::Embedded(&DIABETES),
        _ => {
            let fault = reader.fault(table, "[data] takes a `file` with its `target`, or else a `dataset`");
            return Err(fault.with_help(
                "`drop`, `missing` and `incomplete_rows` go with a file; `folder` and `pool` with images".to_string(),
            ));
        }
    };
    Ok(Data::new(origin, reader.span(table.range())))
}

fn trials(reader: &Reader, simulate: &At<Simulate>, folder: &Path) -> Result<Trials, Fault> {
    if let Some(key) = &simulate.unknown {
        let known: Vec<&str> =
            FAMILIES.iter().map(|family| family.name).chain(["program", "file"]).chain(FileKeys::NAMES).collect();
        return Err(unknown("key", key, reader.span(key.range()), &known));
    }
    if let (Some(key), None) = (&simulate.file_keys.first, &simulate.file) {
        return Err(reader.fault(key, format!("`{}` is about the rows of a `file`", **key)));
    }
    match (&simulate.models[..], &simulate.program, &simulate.file) {
        ([(family, key, table)], None, None) => model(reader, family, key, table),
        ([], Some(program), None) => {
            Ok(Trials::Program { syntax: reader.program(program)?, text: program.trim().into() })
        }
        ([], None, Some(file)) => {
            let rules = Box::new(RowRules::read(reader, &simulate.file_keys)?);
            Ok(Trials::File { path: reader.path(folder, file)?, span: reader.span(file.range()), rules })
        }
        _ => Err(reader.fault(simulate, "[simulate] takes exactly one of a built-in model, a `program` and a `file`")),
    }
}

fn model(
    reader: &Reader,
    family: &'static Family,
    place: &At<String>,
    table: &Table<format::Term>,
) -> Result<Trials, Fault> {
    let mut settings = IndexMap::new();
    for (name, value) in table {
        let known: Vec<&str> = family.keys.iter().map(|key| key.name).collect();
        let key = family.keys.iter().find(|key| key.name == **name);
        let key = key.ok_or_else(|| unknown("key", name, reader.span(name.range()), &known))?;
        let term = match (key.kind, &**value) {
            (Kind::Choice(_), Value::Text(word)) => Term::name(word, reader.span(value.range())),
            // The bare name of a function stands for its call.
            (Kind::Function(argument), Value::Text(text))
                if reader.term(value)?.expression.as_name().is_some_and(|name| name != argument) =>
            {
                reader.expression(&format!("{text}({argument})"), value.range())?
            }
            _ => reader.term(value)?,
        };
        settings.insert(key.name, term);
    }
    match family.keys.iter().find(|key| key.fallback == Fallback::Required && !settings.contains_key(key.name)) {
        Some(key) => Err(reader
            .fault(place, format!("[simulate.{}] needs the key `{}`", family.name, key.name))
            .with_help(format!("it is {}", key.meaning))),
        None => Ok(Trials::Model { family, span: reader.span(place.range()), settings }),
    }
}

/// Only built-in claims can be included, and tests show that none includes itself.
fn theory(reader: &Reader, table: &format::Theory, sources: &mut Sources) -> Result<Syntax, Fault> {
    let mut included = Syntax::default();
    if let Some(id) = &table.include {
        let missing =
            || reader.fault(id, format!("`{}` is no built-in claim", **id)).with_help(catalogue::suggestion(id));
        let other = Reader::new(sources, id, catalogue::text(id).ok_or_else(missing)?);
        if let Some(table) = other.file()?.theory {
            included = theory(&other, &table, sources)?;
        }
    }
    Ok(included.followed_by(table.program.as_ref().map_or(Ok(Syntax::default()), |program| reader.program(program))?))
}

/// A built-in claim's text, with the program that it includes written out.
pub(crate) fn inline_includes(text: &str) -> String {
    let theory_of = |text: &str| toml::from_str::<File>(text).ok().and_then(|file| file.theory);
    let Some(theory) = theory_of(text) else { return text.into() };
    let Some(id) = &theory.include else { return text.into() };
    let included = catalogue::text(id).and_then(|other| theory_of(&inline_includes(other)));
    let programs = [included.as_ref().and_then(|included| included.program.as_ref()), theory.program.as_ref()];
    let program: String = programs.into_iter().flatten().map(|program| program.trim().to_owned() + "\n").collect();
    let ranges: Vec<_> = [Some(id), theory.program.as_ref()].into_iter().flatten().map(At::range).collect();
    let first = ranges.iter().fold(usize::MAX, |first, range| range.start.min(first));
    let (start, end) =
        (text[..first].rfind('\n').map_or(0, |at| at + 1), ranges.iter().fold(0, |end, range| range.end.max(end)));
    format!("{}program = \"\"\"\n{program}\"\"\"{}", &text[..start], &text[end..])
}
