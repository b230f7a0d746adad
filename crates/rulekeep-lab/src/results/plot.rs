//! Interval plots, one to a table cell, so that each has its figures beside it.

use maud::{Markup, html};
use rulekeep_report::page::Tone;

use super::Rate;
use crate::stats::{Comparison, format_p};

/// A point and its interval, as fractions of the axis. `anchor` is where the axis has its zero.
fn interval(tone: Tone, [lo, point, hi]: [f64; 3], anchor: f64) -> Markup {
    let x = |fraction: f64| format!("{:.1}%", 3.0 + 94.0 * fraction);
    html! {
        svg class={ "plot " (tone.class()) } height="16" aria-hidden="true" {
            line.axis x1=(x(0.0)) x2=(x(1.0)) y1="8" y2="8" {}
            @for tick in [0.0, 0.5, 1.0] {
                line class=(if tick == anchor { "zero" } else { "axis" }) x1=(x(tick)) x2=(x(tick)) y1="2" y2="14" {}
            }
            line.span x1=(x(lo)) x2=(x(hi)) y1="8" y2="8" {}
            circle cx=(x(point)) cy="8" r="4.5" {}
        }
    }
}

pub(super) fn rate(tone: Tone, rate: Option<Rate>) -> Markup {
    let Some(Rate { count, of, rate, lo, hi }) = rate else { return html! { td.faint { "no samples" } } };
    html! {
        td.measure {
            (interval(tone, [lo, rate, hi], 0.0))
            b { (format!("{:.0}%", rate * 100.0)) } " "
            span { (format!("{count}/{of}, {:.0} to {:.0}", lo * 100.0, hi * 100.0)) }
        }
    }
}

/// `rise` is the tone of a difference that is clearly above zero.
pub(super) fn difference(rise: Tone, Comparison { diff, lo, hi, p }: Comparison) -> Markup {
    let fall = if rise == Tone::Good { Tone::Bad } else { Tone::Good };
    let tone = [(lo > 0.0, rise), (hi < 0.0, fall)]
        .into_iter()
        .find(|(clear, _)| *clear)
        .map_or(Tone::Plain, |(_, tone)| tone);
    let points = |value: f64| format!("{:+}", (value * 100.0).round() as i64).replace('-', "−");
    html! {
        td.measure {
            (interval(tone, [lo, diff, hi].map(|value| (value + 1.0) / 2.0), 0.5))
            b { (points(diff)) } " " span { (points(lo)) " to " (points(hi)) ", p = " (format_p(p)) }
        }
    }
}
