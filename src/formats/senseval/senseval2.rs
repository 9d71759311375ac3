//! Senseval-2 XML, plain or with tagged words, and its answer keys.

use indexmap::IndexMap;
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::instance::{SenseInstance, SenseTask, SenseToken, tokenize_context};
use crate::error::{Result, Source};
use crate::files::normalize;

pub fn is_xml(text: &str) -> bool {
    let text = text.trim_start();
    ["<?xml", "<!", "<corpus", "<lexelt", "<instance"].iter().any(|start| text.starts_with(start))
}

/// Returns each instance with the name of its task, which is `task` outside any `<lexelt>`.
pub fn read_instances(source: &Source, task: &str) -> Result<Vec<(String, SenseInstance)>> {
    let mut reader = Reader::from_str(&source.text);
    // The distributed files have bare ampersands, and unclosed tags within contexts.
    let config = reader.config_mut();
    (config.allow_dangling_amp, config.allow_unmatched_ends) = (true, true);
    (config.check_end_names, config.expand_empty_elements) = (false, true);
    let mut parser = InstanceParser { task: task.to_owned(), ..InstanceParser::default() };
    loop {
        let start = reader.buffer_position() as usize;
        let event = reader.read_event().map_err(|cause| source.error(start..start, cause))?;
        let byte_range = start..reader.buffer_position() as usize;
        let result = match event {
            Event::Start(element) => parser.start_element(&element),
            Event::End(element) => parser.end_element(element.name().as_ref()),
            Event::Text(_) | Event::GeneralRef(_) => {
                parser.text += &html_escape::decode_html_entities(&source.text[byte_range.clone()]);
                Ok(())
            }
            Event::CData(text) => {
                parser.text += &text.into_inner();
                Ok(())
            }
            Event::Eof if parser.id.is_some() => Err("the file ends inside an <instance>".into()),
            Event::Eof => return Ok(parser.instances),
            _ => Ok(()),
        };
        result.map_err(|cause| source.error(byte_range, cause))?;
    }
}

#[derive(Default)]
struct InstanceParser {
    instances: Vec<(String, SenseInstance)>,
    task: String,
    id: Option<String>,
    senses: Vec<String>,
    /// The tokens before, inside and after the first `<head>`, and the index of the current
    /// segment.
    segments: [Vec<SenseToken>; 3],
    segment_index: usize,
    in_context: bool,
    /// The text that has not been tokenised yet.
    text: String,
    /// The tag and lemma of the open `<wf>`.
    word_annotation: Option<[Option<String>; 2]>,
}

impl InstanceParser {
    fn start_element(&mut self, element: &BytesStart) -> Result<(), String> {
        self.flush_text();
        let name = element.name();
        let require_attribute = |key: &str| {
            let tag = name.as_ref();
            get_attribute(element, key).ok_or_else(|| format!("<{tag}> has no `{key}`"))
        };
        match name.as_ref() {
            "lexelt" => self.task = SenseToken::new(&require_attribute("item")?).text,
            "instance" if self.id.is_some() => {
                return Err("the last <instance> is not closed".into());
            }
            "instance" => self.id = Some(require_attribute("id")?),
            "answer" | "context" if self.id.is_none() => return Err("expected <instance>".into()),
            "answer" => self.senses.push(require_attribute("senseid")?),
            "context" => self.in_context = true,
            "head" if self.segment_index == 0 => self.segment_index = 1,
            "wf" => {
                let value = |key| Some(SenseToken::new(&get_attribute(element, key)?).text);
                self.word_annotation = Some(["pos", "lemma"].map(value));
            }
            _ => {}
        }
        Ok(())
    }

    fn end_element(&mut self, name: &str) -> Result<(), String> {
        self.flush_text();
        match name {
            "head" if self.segment_index == 1 => self.segment_index = 2,
            "wf" => self.word_annotation = None,
            "context" => self.in_context = false,
            "instance" => {
                let id = self.id.take().ok_or("no <instance> is open")?;
                let segments = std::mem::take(&mut self.segments);
                let mut instance = SenseInstance::from_segments(&id, &self.task, segments)
                    .filter(|_| self.segment_index == 2)
                    .ok_or_else(|| {
                        format!("instance `{id}` has no word between <head> and </head>")
                    })?;
                instance.senses = std::mem::take(&mut self.senses);
                self.instances.push((self.task.clone(), instance));
                (self.segment_index, self.in_context) = (0, false);
            }
            _ => {}
        }
        Ok(())
    }

    fn flush_text(&mut self) {
        let text = normalize(std::mem::take(&mut self.text).trim());
        match self.word_annotation.clone() {
            _ if !self.in_context || text.is_empty() => {}
            Some([tag, lemma]) => self.segments[self.segment_index].push(SenseToken {
                tag,
                lemma,
                ..SenseToken::new(&text)
            }),
            None => self.segments[self.segment_index].extend(tokenize_context(&text)),
        }
    }
}

fn get_attribute(element: &BytesStart, key: &str) -> Option<String> {
    let attribute =
        element.html_attributes().flatten().find(|attribute| attribute.key.as_ref() == key)?;
    Some(html_escape::decode_html_entities(attribute.value.trim()).into_owned())
        .filter(|value| !value.is_empty())
}

/// Sets the senses of instances from `key`, whose lines have the form `TASK INSTANCE SENSE...`.
pub fn apply_key(
    key: &Source,
    tasks: &mut IndexMap<String, SenseTask, FxBuildHasher>,
) -> Result<()> {
    // The distributed keys omit the part of speech from a task's name, so it only breaks ties.
    let mut by_id = FxHashMap::<String, Vec<(&str, &mut SenseInstance)>>::default();
    for (name, task) in tasks {
        for instance in task.test.iter_mut().chain(&mut task.train) {
            by_id.entry(instance.id.clone()).or_default().push((name, instance));
        }
    }
    for line in key.text.lines().filter(|line| !line.trim().is_empty()) {
        let fields: Vec<_> = line.split_whitespace().take_while(|field| *field != "!!").collect();
        let [task, id, _, ..] = fields[..] else {
            return Err(key.error_in(line, "expected a task, an instance and its senses"));
        };
        let candidates = by_id.get_mut(id).into_iter().flatten();
        let Some((_, instance)) = candidates.min_by_key(|(name, _)| *name != task) else {
            return Err(key.error_in(line, format!("there is no instance `{id}`")));
        };
        instance.senses = fields[2..].iter().map(|&sense| sense.to_owned()).collect();
    }
    Ok(())
}
