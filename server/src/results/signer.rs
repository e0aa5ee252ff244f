//! Signs runtime tokens and URLs. Both are JWTs, since the stock actions decode the token.

use chrono::{TimeDelta, Utc};
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub struct Signer {
    signs: EncodingKey,
    verifies: DecodingKey,
}

#[derive(Serialize, Deserialize)]
struct Timed<T> {
    nbf: i64,
    exp: i64,
    #[serde(flatten)]
    claims: T,
}

impl Signer {
    pub fn new(key: &str) -> Self {
        Self {
            signs: EncodingKey::from_secret(key.as_bytes()),
            verifies: DecodingKey::from_secret(key.as_bytes()),
        }
    }

    pub fn sign(&self, claims: impl Serialize, lifetime: TimeDelta) -> anyhow::Result<String> {
        let timed = Timed {
            // Only clients read it, by their own clocks.
            nbf: (Utc::now() - TimeDelta::hours(1)).timestamp(),
            exp: (Utc::now() + lifetime).timestamp(),
            claims,
        };
        Ok(jsonwebtoken::encode(
            &Header::default(),
            &timed,
            &self.signs,
        )?)
    }

    /// The claims, if they are of this type, were signed here, and have not expired.
    pub fn verify<T: DeserializeOwned>(&self, token: &str) -> Option<T> {
        let validation = Validation::new(Algorithm::HS256);
        let decoded = jsonwebtoken::decode::<Timed<T>>(token, &self.verifies, &validation);
        Some(decoded.ok()?.claims.claims)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn a_signature_holds_for_its_key_and_its_time() {
        let (signer, claims) = (Signer::new("one"), json!({"entry": 7}));
        let signed = |hours| signer.sign(&claims, TimeDelta::hours(hours)).unwrap();
        assert_eq!(signer.verify(&signed(1)), Some(claims.clone()));
        assert_eq!(signer.verify::<Value>(&signed(-1)), None);
        assert_eq!(Signer::new("two").verify::<Value>(&signed(1)), None);
    }
}
