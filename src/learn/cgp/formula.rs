//! An evolved program, written for people.

use super::{Function, Node, Program};

impl Function {
    fn name(self) -> &'static str {
        ["+", "-", "*", "div", "mean", "min", "max", "mod"][self as usize]
    }
}

impl Program {
    fn node(&self, operand: usize) -> Option<&Node> {
        self.nodes.get(operand.checked_sub(self.inputs)?)
    }

    /// A node that several others read has a line of its own, or the formula could double with each node.
    fn is_shared(&self, operand: usize) -> bool {
        self.nodes.iter().flat_map(|node| node.operands).filter(|own| *own == operand).count() > 1
    }

    /// An input's or a shared node's name; `None` for a node that is written out in place.
    fn label(&self, operand: usize, name: &dyn Fn(usize) -> String) -> Option<String> {
        match operand.checked_sub(self.inputs) {
            None => Some(name(operand)),
            Some(node) => self.is_shared(operand).then(|| format!("step{}", node + 1)),
        }
    }

    fn expression(&self, operand: usize, name: &dyn Fn(usize) -> String) -> String {
        let Some(Node { function, operands }) = self.node(operand) else { return name(operand) };
        let is_infix = |function: Function| function.name().len() == 1;
        let [a, b] = operands.map(|own| {
            self.label(own, name).unwrap_or_else(|| match self.node(own) {
                Some(inner) if is_infix(inner.function) && is_infix(*function) => {
                    format!("({})", self.expression(own, name))
                }
                _ => self.expression(own, name),
            })
        });
        if is_infix(*function) {
            format!("{a} {} {b}", function.name())
        } else {
            format!("{}({a}, {b})", function.name())
        }
    }

    /// Each shared node, then `output`, with the expression for it.
    fn definitions(&self, name: &dyn Fn(usize) -> String) -> impl Iterator<Item = (String, usize)> {
        let nodes = self.inputs..self.inputs + self.nodes.len();
        nodes.filter_map(|operand| Some((self.label(operand, name)?, operand))).chain([("output".into(), self.output)])
    }

    /// Assignments, of which the last gives `output`. `name` names an input.
    pub fn formula(&self, name: &dyn Fn(usize) -> String) -> Vec<String> {
        self.definitions(name).map(|(label, operand)| format!("{label} = {}", self.expression(operand, name))).collect()
    }

    /// The same as trees.
    pub fn graph(&self, name: &dyn Fn(usize) -> String) -> Vec<String> {
        let tree = |(label, operand): (String, usize)| {
            let mut lines = self.branches(operand, name);
            lines[0] = format!("{label}: {}", lines[0]);
            lines
        };
        self.definitions(name).flat_map(tree).collect()
    }

    fn branches(&self, operand: usize, name: &dyn Fn(usize) -> String) -> Vec<String> {
        let Some(Node { function, operands }) = self.node(operand) else { return vec![name(operand)] };
        let mut lines = vec![function.name().to_owned()];
        for (own, marks) in operands.iter().zip([["├─ ", "│  "], ["└─ ", "   "]]) {
            let below = self.label(*own, name).map_or_else(|| self.branches(*own, name), |label| vec![label]);
            lines.extend(below.iter().enumerate().map(|(row, line)| format!("{}{line}", marks[row.min(1)])));
        }
        lines
    }
}
