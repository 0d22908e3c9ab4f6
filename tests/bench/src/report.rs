//! The results as Markdown tables and a chart.

use std::time::Duration;

/// What hookbox's time should be, beside its peer's.
#[derive(Clone, Copy)]
pub enum Target {
    Faster(f64),
    AtMost(f64),
    None,
}

struct Row {
    work: String,
    time: Duration,
    peer: String,
    peer_time: Duration,
    target: Target,
}

#[derive(Default)]
pub struct Report {
    rows: Vec<Row>,
    figures: Vec<(String, String)>,
}

impl Report {
    pub fn compare(
        &mut self,
        work: &str,
        time: Duration,
        peer: &str,
        peer_time: Duration,
        target: Target,
    ) {
        self.rows.push(Row {
            work: work.into(),
            time,
            peer: peer.into(),
            peer_time,
            target,
        });
    }

    /// A figure that has no peer.
    pub fn figure(&mut self, work: &str, figure: String) {
        self.figures.push((work.into(), figure));
    }

    pub fn tables(&self) -> String {
        let mut text = String::from(
            "| Work | hookbox | Peer | Its time | Result | Target |\n|---|--:|---|--:|---|---|\n",
        );
        for Row {
            work,
            time,
            peer,
            peer_time,
            target,
        } in &self.rows
        {
            let ratio = peer_time.div_duration_f64(*time);
            let result = match target {
                Target::Faster(_) | Target::None if ratio >= 1.0 => format!("{ratio:.1}x faster"),
                _ => format!("{:.2}x its time", ratio.recip()),
            };
            let verdict = |met| if met { "met" } else { "**missed**" };
            let target = match *target {
                Target::Faster(factor) => format!("{factor}x faster: {}", verdict(ratio >= factor)),
                Target::AtMost(factor) => {
                    format!("at most {factor}x: {}", verdict(ratio.recip() <= factor))
                }
                Target::None => String::new(),
            };
            text += &format!(
                "| {work} | {} | {peer} | {} | {result} | {target} |\n",
                short(*time),
                short(*peer_time)
            );
        }
        text += "\n| Work | Figure |\n|---|---|\n";
        text.extend(
            self.figures
                .iter()
                .map(|(work, figure)| format!("| {work} | {figure} |\n")),
        );
        text
    }

    /// A pair of bars for each row that hookbox is meant to win, scaled to the slower one.
    pub fn chart(&self) -> String {
        const ROW_HEIGHT: usize = 62;
        const BAR_WIDTH: f64 = 480.0;
        let rows = Vec::from_iter(
            self.rows
                .iter()
                .filter(|row| matches!(row.target, Target::Faster(_))),
        );
        let height = rows.len() * ROW_HEIGHT + 16;
        let mut svg = format!(
            "<svg xmlns='http://www.w3.org/2000/svg' width='760' height='{height}' font-family='sans-serif' font-size='13'>\n\
             <rect width='100%' height='100%' fill='white'/>\n"
        );
        for (index, row) in rows.into_iter().enumerate() {
            let top = index * ROW_HEIGHT + 24;
            svg += &format!(
                "<text x='16' y='{top}' font-weight='bold'>{}</text>\n",
                row.work.replace('`', "")
            );
            let bars = [
                (top + 6, "hookbox", row.time, "#1a7f64"),
                (top + 23, &row.peer, row.peer_time, "#a8adb4"),
            ];
            for (y, label, time, colour) in bars {
                let width = BAR_WIDTH * time.div_duration_f64(row.time.max(row.peer_time));
                svg += &format!(
                    "<rect x='16' y='{y}' width='{width:.1}' height='14' fill='{colour}'/>\n"
                );
                let (x, y, label) = (width + 22.0, y + 12, label.replace('`', ""));
                svg += &format!("<text x='{x:.1}' y='{y}'>{label}, {}</text>\n", short(time));
            }
        }
        svg + "</svg>\n"
    }
}

/// A time to about three figures.
pub fn short(time: Duration) -> String {
    let (value, unit) = match time.as_secs_f64() {
        seconds if seconds >= 1.0 => (seconds, "s"),
        seconds if seconds >= 1e-3 => (seconds * 1e3, "ms"),
        seconds => (seconds * 1e6, "µs"),
    };
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$} {unit}")
}
