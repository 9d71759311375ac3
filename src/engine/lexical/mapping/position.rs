//! The position constraints of a chart-mapping rule, such as `I1<I2, O1@I1, O1@I2`.

use std::ops::Range;

use itertools::Itertools;

/// The number of items of each kind in a rule. Its *arguments* are its inputs, then its contexts.
#[derive(Clone, Copy)]
pub struct Arity {
    pub input_count: usize,
    pub context_count: usize,
    pub output_count: usize,
}

/// An operand of a position constraint.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Anchor {
    /// `^`
    Start,
    /// `$`
    End,
    Argument(usize),
    Output(usize),
}

#[derive(Clone, Copy, PartialEq)]
enum PositionOperator {
    /// `<`
    Adjoins,
    /// `<<`
    Precedes,
    /// `@`
    Covers,
}

pub struct PositionConstraints(Vec<(Anchor, PositionOperator, Anchor)>);

impl Arity {
    /// Parses an item `name` such as `I2`, `C1`, `O1`, `^` or `$`.
    pub fn parse_anchor(self, name: &str) -> Result<Anchor, String> {
        let name = name.trim();
        let (kind, number) = name.split_at(name.ceil_char_boundary(1));
        let index = number.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        match (kind, index) {
            _ if name == "^" => Ok(Anchor::Start),
            _ if name == "$" => Ok(Anchor::End),
            ("I" | "i", Some(index)) if index < self.input_count => Ok(Anchor::Argument(index)),
            ("C" | "c", Some(index)) if index < self.context_count => {
                Ok(Anchor::Argument(self.input_count + index))
            }
            ("O" | "o", Some(index)) if index < self.output_count => Ok(Anchor::Output(index)),
            _ => Err(format!("this rule has no item `{name}`")),
        }
    }
}

impl PositionConstraints {
    pub fn parse(text: &str, arity: Arity) -> Result<Self, String> {
        let is_operator = |character: char| "<>@".contains(character);
        let mut constraints = Vec::new();
        for chain in text.split(',').filter(|chain| !chain.trim().is_empty()) {
            let names = chain.split(is_operator).filter(|name| !name.is_empty());
            let anchors: Vec<Anchor> = names.map(|name| arity.parse_anchor(name)).try_collect()?;
            let operators = chain.split(|character| !is_operator(character));
            let operators = operators.filter(|operator| !operator.is_empty()).collect_vec();
            if anchors.len() != operators.len() + 1 {
                return Err(format!("`{chain}` is not a position constraint, such as I1<I2"));
            }
            for ((left, right), operator) in anchors.into_iter().tuple_windows().zip(operators) {
                constraints.push(match operator {
                    "<" => (left, PositionOperator::Adjoins, right),
                    ">" => (right, PositionOperator::Adjoins, left),
                    "<<" => (left, PositionOperator::Precedes, right),
                    ">>" => (right, PositionOperator::Precedes, left),
                    "@" => (left, PositionOperator::Covers, right),
                    _ => return Err(format!("expected one of < << > >> @, found `{operator}`")),
                });
            }
        }
        Ok(Self(constraints))
    }

    /// Returns whether the argument at `argument_index` satisfies its constraints with the
    /// arguments before it. `get_argument_span` maps the index of an argument to its vertices.
    pub fn accepts_argument(
        &self,
        argument_index: usize,
        end_vertex: u32,
        get_argument_span: impl Fn(usize) -> Range<u32>,
    ) -> bool {
        let get_span = |anchor| match anchor {
            Anchor::Argument(index) if index > argument_index => None,
            _ => get_fixed_span(anchor, end_vertex, &get_argument_span),
        };
        let argument = Anchor::Argument(argument_index);
        let mut constraints =
            self.0.iter().filter(|&&(left, _, right)| left == argument || right == argument);
        constraints.all(|&(left, operator, right)| {
            get_span(left).zip(get_span(right)).is_none_or(|(left, right)| match operator {
                PositionOperator::Adjoins => left.end == right.start,
                PositionOperator::Precedes => left.end <= right.start,
                PositionOperator::Covers => left.start <= right.start && right.end <= left.end,
            })
        })
    }

    /// Returns the span of each output, or `None` for an output whose span is unconstrained.
    /// Outputs that must adjoin each other still overlap in the result.
    pub fn compute_output_spans(
        &self,
        output_count: usize,
        end_vertex: u32,
        get_argument_span: impl Fn(usize) -> Range<u32>,
    ) -> Vec<Option<Range<u32>>> {
        let get_span = |anchor| get_fixed_span(anchor, end_vertex, &get_argument_span);
        let mut spans: Vec<Option<Range<u32>>> = vec![None; output_count];
        // An output may inherit the span of an output that a later constraint defines.
        for _ in 0..output_count {
            for &(left, operator, right) in &self.0 {
                for (output, other) in [(left, right), (right, left)] {
                    let Anchor::Output(index) = output else { continue };
                    let current_span = spans[index].clone();
                    let other_span = match (other, operator) {
                        (Anchor::Output(other), _) if current_span.is_none() => {
                            spans[other].clone()
                        }
                        (_, PositionOperator::Covers) => get_span(other),
                        _ => None,
                    };
                    spans[index] =
                        (current_span.into_iter().chain(other_span)).reduce(|first, second| {
                            first.start.min(second.start)..first.end.max(second.end)
                        });
                }
            }
        }
        for (index, span) in spans.iter_mut().enumerate() {
            let output = Anchor::Output(index);
            let predecessor =
                (self.iterate_adjacent_anchors().filter(|&(_, right)| right == output))
                    .find_map(|(left, _)| get_span(left));
            let successor = (self.iterate_adjacent_anchors().filter(|&(left, _)| left == output))
                .find_map(|(_, right)| get_span(right));
            let start = predecessor.map(|other| other.end).or(span.as_ref().map(|span| span.start));
            let end = successor.map(|other| other.start).or(span.as_ref().map(|span| span.end));
            *span = start.zip(end).map(|(start, end)| start..end);
        }
        spans
    }

    /// Yields the pairs of output indices of which the first must end where the second starts.
    pub fn iterate_adjacent_outputs(&self) -> impl Iterator<Item = (usize, usize)> {
        self.iterate_adjacent_anchors().filter_map(|anchors| match anchors {
            (Anchor::Output(left), Anchor::Output(right)) => Some((left, right)),
            _ => None,
        })
    }

    fn iterate_adjacent_anchors(&self) -> impl Iterator<Item = (Anchor, Anchor)> {
        let constraints =
            self.0.iter().filter(|(_, operator, _)| *operator == PositionOperator::Adjoins);
        constraints.map(|&(left, _, right)| (left, right))
    }
}

/// Returns the span of `anchor`, or `None` if it is an output.
fn get_fixed_span(
    anchor: Anchor,
    end_vertex: u32,
    get_argument_span: impl Fn(usize) -> Range<u32>,
) -> Option<Range<u32>> {
    match anchor {
        Anchor::Start => Some(0..0),
        Anchor::End => Some(end_vertex..end_vertex),
        Anchor::Argument(index) => Some(get_argument_span(index)),
        Anchor::Output(_) => None,
    }
}
