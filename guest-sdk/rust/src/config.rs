//! The plugin's `config` table as a Rust type.

use serde::de::DeserializeOwned;

/// Parses the configuration, naming the offending key on failure.
pub(crate) fn parse<C: DeserializeOwned>(json: &str) -> Result<C, String> {
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(json)).map_err(
        |error| {
            // People write TOML, so a position in the JSON would mislead them.
            let message = error.to_string();
            let cause = message
                .rsplit_once(" at line ")
                .map_or(&*message, |(cause, _)| cause);
            format!("invalid config: {cause}")
        },
    )
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    #[test]
    fn an_error_names_the_key_and_no_position() {
        let error = super::parse::<BTreeMap<String, Vec<String>>>(r#"{"roots": ["a", 1]}"#);
        assert_eq!(
            error.unwrap_err(),
            "invalid config: roots[1]: invalid type: integer `1`, expected a string"
        );
    }
}
