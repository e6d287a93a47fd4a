//! Answers a registry's challenge: with a password, or with a token from the service that it names.

use docker_credential::DockerCredential;
use http_auth::{ChallengeParser, ChallengeRef};
use reqwest::Method;
use reqwest::blocking::RequestBuilder;
use reqwest::header::{CONTENT_TYPE, HeaderMap, WWW_AUTHENTICATE};
use serde_json::Value;
use url::{Url, form_urlencoded};

use crate::transport::Transport;
use crate::{Error, Peer};

const MAX_TOKEN_BYTES: usize = 1 << 20;

/// The access that a pull or a push needs.
pub(crate) struct Scope {
    pub repository: String,
    pub actions: &'static [&'static str],
}

impl Scope {
    /// The scopes to ask a token for. The challenge decides, since a proxy may know the repository
    /// by another name. A push starts with a read, so its first challenge may lack an action.
    fn to_request(&self, challenged: &str) -> Vec<String> {
        let own = format!("repository:{}:", self.repository);
        let mut scopes: Vec<_> = challenged.split_whitespace().map(String::from).collect();
        if scopes.is_empty() {
            return vec![own + &self.actions.join(",")];
        }
        for scope in &mut scopes {
            if let Some(named) = scope.strip_prefix(&own) {
                let mut actions: Vec<_> = named.split_terminator(',').collect();
                for action in self.actions {
                    if !actions.contains(action) {
                        actions.push(action);
                    }
                }
                *scope = format!("{own}{}", actions.join(","));
            }
        }
        scopes
    }
}

/// What proves a login to the registry. It has no `Debug`, so it cannot be printed by mistake.
pub(crate) enum Authorization {
    Basic(String, String),
    Bearer(String),
}

impl Authorization {
    /// `None` if the challenge cannot be met with this credential.
    pub fn answering(
        headers: &HeaderMap,
        credential: Option<&DockerCredential>,
        scope: &Scope,
        transport: &Transport,
    ) -> Result<Option<Self>, Error> {
        let challenges: Vec<_> = headers
            .get_all(WWW_AUTHENTICATE)
            .iter()
            .filter_map(|header| header.to_str().ok())
            .flat_map(|header| ChallengeParser::new(header).map_while(Result::ok))
            .collect();
        let offered = |scheme| {
            challenges
                .iter()
                .find(|challenge| challenge.scheme.eq_ignore_ascii_case(scheme))
        };
        Ok(match (offered("bearer"), offered("basic"), credential) {
            (Some(challenge), ..) => {
                token(challenge, credential, scope, transport)?.map(Self::Bearer)
            }
            (None, Some(_), Some(DockerCredential::UsernamePassword(user, password))) => {
                Some(Self::Basic(user.clone(), password.clone()))
            }
            _ => None,
        })
    }

    pub fn add_to(&self, request: RequestBuilder) -> RequestBuilder {
        match self {
            Self::Basic(user, password) => request.basic_auth(user, Some(password)),
            Self::Bearer(token) => request.bearer_auth(token),
        }
    }
}

/// The service may be on another host, as Docker Hub's is. The registry could as well ask for the
/// password itself, so that trusts nobody new. The service cannot pass it on: no redirect is followed.
fn token(
    challenge: &ChallengeRef,
    credential: Option<&DockerCredential>,
    scope: &Scope,
    transport: &Transport,
) -> Result<Option<String>, Error> {
    let parameter = |name| {
        let found = challenge
            .params
            .iter()
            .find(|(key, _)| key.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.to_unescaped())
    };
    let mut realm = parameter("realm")
        .and_then(|realm| Url::parse(&realm).ok())
        .ok_or(Error::Malformed(
            Peer::Registry,
            "a challenge that names no token service",
        ))?;
    let service = parameter("service").map(|service| ("service", service));
    let scopes = scope.to_request(&parameter("scope").unwrap_or_default());
    // OAuth's form takes the scopes as one value, and the query takes a parameter for each.
    let response = if let Some(DockerCredential::IdentityToken(token)) = credential {
        let form = form_urlencoded::Serializer::new(String::new())
            .extend_pairs([
                ("grant_type", "refresh_token"),
                ("client_id", "capiwasm"),
                ("refresh_token", token),
            ])
            .extend_pairs(service)
            .append_pair("scope", &scopes.join(" "))
            .finish();
        transport.send(Peer::Tokens, Method::POST, &realm, |request| {
            request
                .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
                .body(form.clone())
        })?
    } else {
        realm
            .query_pairs_mut()
            .extend_pairs(service)
            .extend_pairs(scopes.iter().map(|scope| ("scope", scope)));
        transport.send(
            Peer::Tokens,
            Method::GET,
            &realm,
            |request| match credential {
                Some(DockerCredential::UsernamePassword(user, password)) => {
                    request.basic_auth(user, Some(password))
                }
                _ => request,
            },
        )?
    };
    match response.status().as_u16() {
        200 => {}
        // OAuth refuses a refresh token with 400.
        400 | 401 | 403 => return Ok(None),
        _ => return Err(Error::Status(Peer::Tokens, response.status(), None)),
    }
    let body = transport
        .body(response, MAX_TOKEN_BYTES)?
        .unwrap_or_default();
    let answer: Value = serde_json::from_slice(&body).unwrap_or_default();
    let token = ["token", "access_token"]
        .iter()
        .find_map(|key| answer[key].as_str().filter(|token| !token.is_empty()));
    Ok(Some(
        token
            .ok_or(Error::Malformed(Peer::Tokens, "no token"))?
            .to_owned(),
    ))
}
