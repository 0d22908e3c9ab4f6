//! Credentials that their issuer marks with a prefix.

use std::ops::{Range, RangeInclusive};

use crate::randomness::Sample;
use crate::scanner::{Probe, Rule, run_end, starts_word};
use crate::shapes::PRIVATE_KEY;
use Alphabet::{Alphanumeric, Base64, Dotted, Upper, Url};

/// A prefix, and then random characters.
pub struct Format {
    pub rule: Rule,
    pub prefixes: &'static [&'static str],
    alphabet: Alphabet,
    length: RangeInclusive<usize>,
}

/// The characters of a credential. Each alphabet includes those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Alphabet {
    Upper,
    Alphanumeric,
    Url,
    Dotted,
    Base64,
}

impl Alphabet {
    pub fn has(self, byte: u8) -> bool {
        match byte {
            b'A'..=b'Z' | b'0'..=b'9' => true,
            b'a'..=b'z' => self >= Alphanumeric,
            b'-' | b'_' => self >= Url,
            b'.' => self >= Dotted,
            b'+' | b'/' | b'=' | b'~' => self >= Base64,
            _ => false,
        }
    }
}

impl Format {
    pub fn probe(&self, text: &[u8], prefix: Range<usize>) -> Option<Probe> {
        if text[prefix.start].is_ascii_alphanumeric() && !starts_word(text, prefix.start) {
            return None;
        }
        let end = run_end(text, prefix.end, |byte| self.alphabet.has(byte));
        let body = &text[prefix.end..end];
        if body.len() < *self.length.start() {
            return None;
        }
        let is_random = || {
            let sample = Sample::of(body);
            (self.alphabet == Upper || sample.changes >= 2) && !sample.is_placeholder()
        };
        let is_whole_word = !text.get(end).is_some_and(u8::is_ascii_alphanumeric);
        Some(
            if self.length.contains(&body.len()) && is_whole_word && is_random() {
                Probe::Secret(prefix.start..self.end_of_pair(text, end))
            } else {
                Probe::SkipTo(end)
            },
        )
    }

    /// The secret half of an AWS key has no prefix, but a download puts it right after the id.
    fn end_of_pair(&self, text: &[u8], end: usize) -> usize {
        const SECRET_BYTES: usize = 40;
        if self.rule.id != AWS.id || !matches!(text.get(end), Some(b',' | b':' | b' ' | b'\t')) {
            return end;
        }
        let pair_end = run_end(text, end + 1, |byte| Base64.has(byte));
        if pair_end - (end + 1) == SECRET_BYTES {
            pair_end
        } else {
            end
        }
    }
}

const fn format(
    rule: Rule,
    prefixes: &'static [&'static str],
    alphabet: Alphabet,
    length: RangeInclusive<usize>,
) -> Format {
    Format {
        rule,
        prefixes,
        alphabet,
        length,
    }
}

pub const fn rule(id: &'static str, what: &'static str) -> Rule {
    Rule { id, what }
}

const AWS: Rule = rule("aws-access-key", "an AWS access key");
const GITHUB: Rule = rule("github-token", "a GitHub token");
const GITLAB: Rule = rule("gitlab-token", "a GitLab token");
const ANTHROPIC: Rule = rule("anthropic-key", "an Anthropic key");
const OPENAI: Rule = rule("openai-key", "an OpenAI key");
const MODEL: Rule = rule("model-api-key", "a model provider's API key");
const HUGGING_FACE: Rule = rule("hugging-face-token", "a Hugging Face token");
const GOOGLE: Rule = rule("google-key", "a Google key or token");
const SLACK: Rule = rule("slack-token", "a Slack token");
const WEBHOOK: Rule = rule("webhook-url", "a webhook's secret URL");
const STRIPE: Rule = rule("stripe-key", "a Stripe key");
const REGISTRY: Rule = rule("registry-token", "a package registry's token");
const SENDGRID: Rule = rule("sendgrid-key", "a SendGrid key");
const TELEGRAM: Rule = rule("telegram-token", "a Telegram bot token");
const VAULT: Rule = rule("vault-token", "a Vault token");
const AGE: Rule = rule("age-key", "an age secret key");
pub const SERVICE: Rule = rule("service-token", "a cloud service's token");

#[rustfmt::skip]
pub static FORMATS: &[Format] = &[
    format(AWS, &["AKIA", "ASIA", "ABIA", "ACCA"], Upper, 16..=16),
    format(AWS, &["ABSK"], Base64, 100..=300),
    format(GITHUB, &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], Alphanumeric, 36..=255),
    format(GITHUB, &["github_pat_"], Url, 50..=255),
    format(GITLAB, &["glpat-", "gldt-", "glrt-", "glptt-", "gloas-"], Dotted, 20..=320),
    format(ANTHROPIC, &["sk-ant-"], Url, 32..=255),
    format(OPENAI, &["sk-proj-", "sk-svcacct-", "sk-admin-"], Url, 32..=255),
    format(MODEL, &["sk-", "sk-or-v1-", "gsk_", "xai-", "pplx-", "r8_"], Alphanumeric, 32..=128),
    format(MODEL, &["tvly-", "tvly-dev-", "tvly-prod-"], Alphanumeric, 32..=128),
    format(HUGGING_FACE, &["hf_"], Alphanumeric, 34..=40),
    format(GOOGLE, &["AIza"], Url, 35..=35),
    format(GOOGLE, &["GOCSPX-"], Url, 28..=28),
    format(GOOGLE, &["1//0"], Url, 40..=255),
    format(GOOGLE, &["ya29."], Dotted, 50..=2048),
    format(SLACK, &["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxc-"], Url, 24..=255),
    format(SLACK, &["xoxe-", "xapp-"], Url, 24..=255),
    format(WEBHOOK, &["hooks.slack.com/services/", "hooks.slack.com/workflows/"], Base64, 40..=255),
    format(WEBHOOK, &["discord.com/api/webhooks/", "discordapp.com/api/webhooks/"], Base64, 40..=255),
    format(STRIPE, &["sk_live_", "rk_live_", "whsec_"], Alphanumeric, 24..=255),
    format(REGISTRY, &["npm_"], Alphanumeric, 36..=36),
    format(REGISTRY, &["pypi-AgE"], Url, 50..=1024),
    format(REGISTRY, &["rubygems_"], Alphanumeric, 48..=48),
    format(REGISTRY, &["dckr_pat_", "dckr_oat_"], Url, 27..=64),
    format(REGISTRY, &["AKCp"], Alphanumeric, 69..=69),
    format(REGISTRY, &["cio"], Alphanumeric, 32..=32),
    format(REGISTRY, &["oy2"], Alphanumeric, 43..=43),
    format(SENDGRID, &["SG."], Dotted, 66..=67),
    format(TELEGRAM, &[":AA"], Url, 33..=33),
    format(VAULT, &["hvs.", "hvb."], Url, 24..=512),
    format(AGE, &["AGE-SECRET-KEY-1"], Upper, 58..=58),
    format(SERVICE, &["dop_v1_", "doo_v1_", "dor_v1_"], Alphanumeric, 64..=64),
    format(SERVICE, &["shpat_", "shpss_", "shpca_", "shppa_", "dapi"], Alphanumeric, 32..=32),
    format(SERVICE, &["lin_api_", "sbp_", "ntn_", "sntryu_", "nfp_", "dp.pt."], Alphanumeric, 36..=64),
    format(SERVICE, &["PMAK-", "pscale_tkn_", "pscale_pw_", "glsa_", "tskey-", "figd_"], Url, 22..=128),
    format(SERVICE, &["sq0csp-", "sq0atp-", "sb_secret_", "xkeysib-", "HRKU-", "lsv2_"], Url, 22..=128),
    format(SERVICE, &["ATATT3", "sntrys_", "glc_eyJ", "ops_eyJ", ".atlasv1."], Base64, 60..=2048),
    format(SERVICE, &["fm2_"], Base64, 100..=2048),
    format(SERVICE, &["dp.st.", "pcsk_", "sk.eyJ"], Dotted, 44..=255),
    format(SERVICE, &["pul-", "secret_"], Alphanumeric, 40..=43),
    format(SERVICE, &["rnd_"], Alphanumeric, 28..=28),
    format(SERVICE, &["NRAK-"], Upper, 27..=27),
    // A PEM key that was encoded again, as in a kubeconfig or a service account.
    format(PRIVATE_KEY, &["LS0tLS1CRUdJTiBQUklWQVRFIEtF"], Base64, 100..=65536),
    format(PRIVATE_KEY, &["LS0tLS1CRUdJTiBSU0EgUFJJVkFURSBL"], Base64, 100..=65536),
    format(PRIVATE_KEY, &["LS0tLS1CRUdJTiBFQyBQUklWQVRFIEtF"], Base64, 100..=65536),
    format(PRIVATE_KEY, &["LS0tLS1CRUdJTiBPUEVOU1NIIFBSSVZBVEUgS0VZ"], Base64, 100..=65536),
];
