use std::fmt;
use std::str::FromStr;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use crate::row::RowId;

/// How many of a column's values an error lists.
const CHOICES_SHOWN: usize = 30;

/// Picks rows by one of the columns that the config sets.
///
/// `method=auto,corner/*` keeps the rows with one of these values, and `device!=opencl` drops
/// them. `*` stands for any text and `?` for one character.
#[derive(Debug, Clone, PartialEq, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct Filter {
    column: String,
    keeps: bool,
    values: Vec<WildMatch>,
}

impl Filter {
    pub(crate) fn admits(&self, row: &RowId) -> bool {
        let is_listed = |value| self.values.iter().any(|pattern| pattern.matches(value));
        row.get(&self.column).is_some_and(is_listed) == self.keeps
    }

    /// Refuses a column or a value that none of `rows` has, since it is a typo.
    pub(crate) fn check(&self, rows: &[RowId]) -> Result<(), String> {
        let column = &self.column;
        let values = rows.iter().filter_map(|row| row.get(column)).unique().collect_vec();
        if values.is_empty() {
            let columns = rows.iter().flat_map(|row| &row.0).map(|(name, _)| name).unique();
            return Err(format!("no row has the column {column:?}: choose {}", choices(columns)));
        }
        match self.values.iter().find(|pattern| !values.iter().any(|value| pattern.matches(value)))
        {
            None => Ok(()),
            Some(pattern) => {
                let choices = choices(values.iter().map(|value| format!("{value:?}")));
                Err(format!("no row has the {column} \"{pattern}\": choose {choices}"))
            }
        }
    }
}

fn choices(mut all: impl Iterator<Item = impl fmt::Display>) -> String {
    let shown = all.by_ref().take(CHOICES_SHOWN).join(", ");
    match all.count() {
        0 => shown,
        more => format!("{shown} or one of {more} more"),
    }
}

impl FromStr for Filter {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (column, values) = text
            .split_once('=')
            .ok_or("write COLUMN=VALUES or COLUMN!=VALUES, such as method=auto,corner/*")?;
        Ok(Self {
            column: column.trim_end_matches('!').trim().to_owned(),
            keeps: !column.ends_with('!'),
            values: values.split(',').map(|value| WildMatch::new(value.trim())).collect(),
        })
    }
}

impl fmt::Display for Filter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.keeps { "=" } else { "!=" };
        write!(formatter, "{}{sign}{}", self.column, self.values.iter().format(","))
    }
}

impl TryFrom<String> for Filter {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Filter> for String {
    fn from(filter: Filter) -> Self {
        filter.to_string()
    }
}
