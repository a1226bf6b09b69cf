//! Reads a Markdown table that has a row for each mesh.

use hashmesh_manual::Page;

use crate::Result;

pub struct Table<'a> {
    header: Vec<&'a str>,
    rows: Vec<Vec<&'a str>>,
}

impl<'a> Table<'a> {
    /// The first table after `heading`, without its rows of shuffled cells.
    pub fn under(heading: &str, page: &'a Page) -> Result<Self> {
        let is_row = |line: &&str| line.starts_with('|');
        let section = page.text.lines().skip_while(|&line| line != heading);
        let lines = section.skip_while(|line| !is_row(line)).take_while(is_row);
        let mut rows = lines.map(|line| line[1..].split('|').map(str::trim).collect::<Vec<_>>());
        let header = rows.next().ok_or(format!("there is no table under {heading}"))?;
        Ok(Self { header, rows: rows.skip(1).filter(|row| !row[0].contains("shuffled")).collect() })
    }

    pub fn meshes(&self) -> Vec<&'a str> {
        self.rows.iter().map(|row| row[0]).collect()
    }

    pub fn column(&self, name: &str) -> Result<impl Iterator<Item = &'a str>> {
        let place = self.header.iter().position(|&known| known == name);
        let place = place.ok_or(format!("there is no column {name} among {:?}", self.header))?;
        Ok(self.rows.iter().map(move |row| row.get(place).copied().unwrap_or_default()))
    }
}
