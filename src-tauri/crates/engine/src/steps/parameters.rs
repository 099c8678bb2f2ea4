use dpf_db::Value;
use dpf_model::{Process, Scalar, steps::parameter_key};
use indexmap::IndexMap;

use crate::{ApiError, Result};

/// What the user set for one run, as typed.
pub type Overrides = IndexMap<String, String>;

/// A process's parameters for one run.
#[derive(Debug, Clone, Default)]
pub struct Parameters {
    /// The defaults, with the overrides in place of them or after them.
    pub values: IndexMap<String, Scalar>,
    pub overrides: Overrides,
}

impl Parameters {
    /// An override takes the type of the default that it replaces.
    pub fn resolve(process: &Process, overrides: Overrides) -> Result<Self> {
        let mut values = process.parameters.clone();
        for (name, text) in &overrides {
            if text.contains('\0') {
                return Err(ApiError::invalid(format!("`{name}` cannot hold the NUL character")));
            }
            match values.iter_mut().find(|(own, _)| parameter_key(own) == parameter_key(name)) {
                Some((own, value)) => {
                    let refuse =
                        |cause| ApiError::invalid(format!("Parameter `{own}`: {cause}")).at(&format!("set.{own}"));
                    *value = value.parse_alike(text).map_err(refuse)?;
                }
                None => drop(values.insert(name.trim_start_matches('@').to_owned(), Scalar::Text(text.clone()))),
            }
        }
        Ok(Self { values, overrides })
    }

    pub fn get(&self, key: &str) -> Option<&Scalar> {
        self.values.iter().find(|(name, _)| parameter_key(name) == key).map(|(_, value)| value)
    }

    pub fn is_overridden(&self, key: &str) -> bool {
        self.overrides.keys().any(|name| parameter_key(name) == key)
    }

    /// For `run_script`.
    pub fn bound(&self) -> Vec<(String, Value)> {
        let value = |scalar: &Scalar| match scalar {
            Scalar::Bool(flag) => Value::Bool(*flag),
            Scalar::Text(text) => Value::Text(text.clone()),
            Scalar::Number(number) => match number.as_i64() {
                Some(whole) => Value::Int(whole),
                None => Value::Decimal(number.as_f64().map_or_else(|| number.to_string(), |float| float.to_string())),
            },
        };
        self.values.iter().map(|(name, scalar)| (name.clone(), value(scalar))).collect()
    }
}
