//! Looks for danger in text that does not parse.

use super::Shell;
use crate::limits::COMMAND_WORK;
use crate::programs;
use crate::text::{UNKNOWN, borrowed};

impl Shell<'_> {
    /// Drops the quotes, cuts the text at every operator, and judges each piece as a command.
    pub(crate) fn salvage(&mut self, text: &str) {
        let text = text.replace(['\'', '"', '\\'], "");
        for pipeline in text.split(['\n', ';', '&', '(', ')', '`']) {
            let mut input = UNKNOWN.to_owned();
            for stage in pipeline.split('|') {
                if !self.spend(2 * stage.len() + COMMAND_WORK) {
                    return;
                }
                input = self.capture(|shell| {
                    shell.with_input(&input, |shell| shell.salvage_command(stage))
                });
            }
        }
    }

    fn salvage_command(&mut self, text: &str) {
        let mut pieces = text.split('>');
        let argv = self.loose_words(pieces.next().unwrap_or_default());
        let argv = borrowed(&argv);
        programs::run(self, &argv);
        // Without its quotes, `sh -c 'git reset --hard` is no longer one argument.
        if let [name, args @ ..] = argv.as_slice()
            && programs::is_dangerous(name)
        {
            programs::run_embedded(self, args);
            programs::guess_sql(self, name, args);
        }
        for redirection in pieces {
            if let Some(path) = self.loose_words(redirection).first() {
                self.write(path, String::new(), true);
            }
        }
    }

    fn loose_words(&self, text: &str) -> Vec<String> {
        let loose = |word: &str| match (
            word.strip_prefix('~').or(word.strip_prefix("$HOME")),
            word.split_once('$'),
        ) {
            (Some(path), _) => [self.places.home, path].concat(),
            (None, Some((start, _))) => [start, UNKNOWN].concat(),
            (None, None) => word.to_owned(),
        };
        text.split_ascii_whitespace().map(loose).collect()
    }
}
