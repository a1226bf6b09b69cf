//! `report.html`: one page that needs no other file and no network.

use maud::{DOCTYPE, html};

use crate::Results;

pub(crate) fn page(results: &Results) -> String {
    let page = html! {
        (DOCTYPE)
        meta charset="utf-8";
        title { "hashmesh results" }
        pre { (results) }
        pre { (results.config) }
    };
    page.into_string()
}
