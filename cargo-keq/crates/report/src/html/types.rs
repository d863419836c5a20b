//! Which types are closed.

use maud::{Markup, html};

use super::{anchor, sentence};
use crate::case::Case;
use crate::document::{Report, Type, TypeFunction};

pub(super) fn render(report: &Report, cases: &[Case]) -> Markup {
    html! {
        @if !report.types.is_empty() {
            section aria-labelledby="types" {
                h2 #types { "Types" }
                @if report.partial().is_some() { p.aside { "Only this run's proofs are counted." } }
                @for own in &report.types {
                    details {
                        summary.file {
                            code { (own.name) }
                            span.counts {
                                span class=(if own.closed { "good" } else { "idle" }) {
                                    b { (own.verdict()) }
                                }
                            }
                            span { (sentence(&own.sentence())) }
                        }
                        ul.functions { @for it in &own.functions { (function(own, it, cases)) } }
                        dl {
                            dt { "represents" } dd { code { (own.file) ":" (own.reference) } }
                            @for text in &own.provisos { dt { "proviso" } dd { (sentence(text)) } }
                        }
                    }
                }
            }
        }
    }
}

fn function(owner: &Type, function: &TypeFunction, cases: &[Case]) -> Markup {
    let proof = cases.iter().position(|case| {
        case.pair.is_some_and(|pair| {
            (pair.upholds.as_ref()).is_some_and(|it| it.function == function.name)
                && function.pair.as_ref() == Some(&pair.claim.name)
                && case.group == owner.package
        })
    });
    html! {
        @match proof {
            Some(index) => li.good title="proven" { a href={ "#" (anchor(index)) } { (function.name) } },
            None => li.idle title="not proven" { (function.name) },
        }
    }
}
