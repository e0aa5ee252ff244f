//! Who someone is.

use crosscheck_policy::{Group, Login, Role};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;

use super::{Error, GitHub};
use crate::ids::{InstallationId, RepositoryName};

const UNSAFE_IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');

#[derive(Deserialize)]
struct Permission {
    /// The nearest of the older roles, in which `maintain` reads as `write`.
    permission: String,
    role_name: Option<String>,
}

#[derive(Deserialize)]
struct Membership {
    state: String,
}

impl Permission {
    fn role(&self) -> Option<Role> {
        match (self.permission.as_str(), self.role_name.as_deref()) {
            ("admin", _) => Some(Role::Admin),
            ("write", Some("maintain")) => Some(Role::Maintain),
            ("write", _) => Some(Role::Write),
            _ => None,
        }
    }
}

impl GitHub {
    /// Someone who has only been invited is in no team.
    pub async fn is_in(
        &self,
        installation: InstallationId,
        repository: &RepositoryName,
        login: &Login,
        group: &Group,
    ) -> Result<bool, Error> {
        let client = self.installation(installation)?;
        let segment = |text: &str| utf8_percent_encode(text, UNSAFE_IN_A_PATH).to_string();
        let login = segment(&login.0);
        Ok(match group {
            Group::Role(least) => {
                let route = format!("/repos/{repository}/collaborators/{login}/permission");
                client
                    .find::<Permission>(&route)
                    .await?
                    .and_then(|it| it.role())
                    >= Some(*least)
            }
            Group::Team { organisation, slug } => {
                let (organisation, slug) = (segment(organisation), segment(slug));
                let route = format!("/orgs/{organisation}/teams/{slug}/memberships/{login}");
                client
                    .find::<Membership>(&route)
                    .await?
                    .is_some_and(|it| it.state == "active")
            }
        })
    }
}
