//! Numbers that JSON has no literal for.

use serde::{Deserialize, Deserializer, Serializer, de::Error};

pub(super) fn serialize<S: Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    if value.is_infinite() { serializer.collect_str(value) } else { serializer.serialize_f64(*value) }
}

pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    match serde_json::Value::deserialize(deserializer)? {
        serde_json::Value::Null => Ok(f64::NAN),
        serde_json::Value::String(text) => text.parse().map_err(D::Error::custom),
        other => other.as_f64().ok_or_else(|| D::Error::custom("expected a number")),
    }
}
