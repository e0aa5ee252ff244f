//! Walks a syntax tree.
//!
//! A wildcard gives a *filtered* array: indexing one indexes each of its items instead, which is
//! how `labels.*.name` lists every name. Being filtered is not part of a [`Value`]. It travels
//! beside one, through whatever hands an operand on unchanged: `&&`, `||` and `case`.

use std::borrow::Cow;

use crate::budget::Budget;
use crate::syntax::{Logic, Node};
use crate::vocabulary::Callee;
use crate::{Error, Scope, Value};

/// What an item of a filtered array costs: a pointer, as GitHub counts it.
const ITEM_COST: usize = 8;

pub(crate) struct Evaluator<'a> {
    pub(crate) scope: &'a Scope,
    pub(crate) budget: &'a mut Budget,
}

enum Operand {
    Plain(Value),
    Filtered(Vec<Value>),
}

impl Operand {
    fn is_truthy(&self) -> bool {
        match self {
            Self::Plain(value) => value.is_truthy(),
            Self::Filtered(_) => true,
        }
    }
}

impl Evaluator<'_> {
    pub(crate) fn value(&mut self, node: &Node) -> Result<Value, Error> {
        Ok(match self.operand(node)? {
            Operand::Plain(value) => value,
            Operand::Filtered(items) => items.into(),
        })
    }

    fn operand(&mut self, node: &Node) -> Result<Operand, Error> {
        let value = match node {
            Node::Index(pair) => return self.index(&pair[0], &pair[1]),
            Node::Wildcard(target) => return self.wildcard(target),
            Node::Chain(logic, links) => return self.chain(*logic, links),
            Node::Call(Callee::Case, arguments) => return self.case(arguments),
            Node::Call(callee, arguments) => self.call(*callee, arguments)?,
            Node::Literal(value) => value.clone(),
            Node::Context(name) => self.scope.read(name, None),
            Node::Not(operand) => (!self.operand(operand)?.is_truthy()).into(),
            Node::Compare(comparison, pair) => comparison
                .holds(&self.value(&pair[0])?, &self.value(&pair[1])?)
                .into(),
        };
        Ok(Operand::Plain(value))
    }

    /// Gives the first operand that decides the chain, or else the last.
    fn chain(&mut self, logic: Logic, links: &[Node]) -> Result<Operand, Error> {
        let mut result = Operand::Plain(Value::Null);
        for link in links {
            result = self.operand(link)?;
            if result.is_truthy() == (logic == Logic::Or) {
                break;
            }
        }
        Ok(result)
    }

    fn case(&mut self, mut arguments: &[Node]) -> Result<Operand, Error> {
        while let [predicate, result, rest @ ..] = arguments {
            match self.value(predicate)? {
                Value::Bool(true) => return self.operand(result),
                Value::Bool(false) => arguments = rest,
                _ => {
                    return Err(Error::evaluation(
                        "case predicate must evaluate to a boolean value",
                    ));
                }
            }
        }
        arguments
            .first()
            .map_or(Ok(Operand::Plain(Value::Null)), |default| {
                self.operand(default)
            })
    }

    fn index(&mut self, target: &Node, key: &Node) -> Result<Operand, Error> {
        let target = match (target, key) {
            (Node::Context(name), Node::Literal(key)) => {
                Operand::Plain(self.scope.read(name, Some(key)))
            }
            _ => self.operand(target)?,
        };
        match target {
            Operand::Plain(target @ (Value::Array(_) | Value::Object(_))) => {
                let found = Key::new(&self.value(key)?).look_up(&target);
                Ok(Operand::Plain(found.unwrap_or_default()))
            }
            Operand::Plain(_) => Ok(Operand::Plain(Value::Null)),
            Operand::Filtered(items) => {
                let key = self.value(key)?;
                let key = Key::new(&key);
                // Each lookup hashes the name, so a long name is paid for each time.
                let cost = ITEM_COST + key.name.as_ref().map_or(0, |name| name.len());
                self.budget.spend(items.len().saturating_mul(cost))?;
                Ok(Operand::Filtered(
                    items.iter().filter_map(|item| key.look_up(item)).collect(),
                ))
            }
        }
    }

    fn wildcard(&mut self, target: &Node) -> Result<Operand, Error> {
        let parents = match self.operand(target)? {
            Operand::Plain(value) => vec![value],
            Operand::Filtered(items) => items,
        };
        let mut items = Vec::new();
        for member in parents.iter().flat_map(members) {
            self.budget.spend(ITEM_COST)?;
            items.push(member.clone());
        }
        Ok(Operand::Filtered(items))
    }
}

fn members(value: &Value) -> impl Iterator<Item = &Value> {
    let items = value.as_array().into_iter().flatten();
    let properties = value
        .as_object()
        .into_iter()
        .flat_map(|object| object.iter());
    items.chain(properties.map(|(_, value)| value))
}

/// An index, coerced once for objects and once for arrays.
struct Key<'a> {
    name: Option<Cow<'a, str>>,
    position: Option<usize>,
}

impl<'a> Key<'a> {
    fn new(value: &'a Value) -> Self {
        let number = value.to_number();
        Self {
            name: value.scalar_text(),
            position: (number >= 0.0).then_some(number as usize),
        }
    }

    fn look_up(&self, target: &Value) -> Option<Value> {
        match target {
            Value::Array(items) => items.get(self.position?).cloned(),
            _ => target.get(self.name.as_ref()?).cloned(),
        }
    }
}
