//! Single HTTP requests: where they may go, how long they may take, and how much they may bring.

use std::error::Error as StdError;
use std::io::{self, Read};
use std::time::{Duration, Instant, SystemTime};
use std::{fs, iter, thread};

use reqwest::blocking::{self, RequestBuilder, Response};
use reqwest::header::RETRY_AFTER;
use reqwest::{Certificate, Method, StatusCode, redirect};
use url::Url;

use crate::{Client, Error, Host, Peer};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// After a 429 that names no time. It doubles with each one.
const FIRST_PAUSE: Duration = Duration::from_millis(250);

/// The connections of one pull or push, which share one deadline.
pub(crate) struct Transport<'a> {
    client: &'a Client,
    http: blocking::Client,
    /// Whether the registry is on this machine.
    pub local: bool,
    started: Instant,
}

impl<'a> Transport<'a> {
    pub fn new(client: &'a Client, registry: &Host) -> Result<Self, Error> {
        let local = is_loopback(&registry.url("https"));
        let mut builder = blocking::Client::builder()
            .user_agent(concat!("capiwasm/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(CONNECT_TIMEOUT)
            .redirect(redirect::Policy::none());
        if local {
            builder = builder.no_proxy();
        }
        if let Some(file) = &client.authorities {
            let unusable =
                |problem| Error::Setup(format!("--registry-ca {}: {problem}", file.display()));
            let pem = fs::read(file).map_err(|error| unusable(error.to_string()))?;
            let roots = Certificate::from_pem_bundle(&pem)
                .ok()
                .filter(|roots| !roots.is_empty());
            builder = builder.tls_certs_merge(
                roots.ok_or_else(|| unusable("it holds no certificate in PEM".into()))?,
            );
        }
        let http = builder.build().map_err(|error| {
            let cause = causes(&error).last().unwrap_or(&error);
            Error::Setup(format!("HTTPS cannot be set up: {cause}"))
        })?;
        Ok(Self {
            client,
            http,
            local,
            started: Instant::now(),
        })
    }

    /// The time that is left.
    pub fn patience(&self) -> Duration {
        self.client.timeout.saturating_sub(self.started.elapsed())
    }

    /// Sends a request, which `complete` gives its headers and body. It follows no redirect.
    ///
    /// A 429 is waited out. It is returned only when the wait would outlast the deadline.
    pub fn send(
        &self,
        peer: Peer,
        method: Method,
        url: &Url,
        complete: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<Response, Error> {
        let mut backoff = FIRST_PAUSE;
        loop {
            let response = self.send_once(peer, method.clone(), url, &complete)?;
            if response.status() != StatusCode::TOO_MANY_REQUESTS {
                return Ok(response);
            }
            let pause = retry_after(&response).unwrap_or(backoff);
            if pause >= self.patience() {
                return Ok(response);
            }
            drop(response);
            thread::sleep(pause);
            backoff = backoff.saturating_mul(2);
        }
    }

    fn send_once(
        &self,
        peer: Peer,
        method: Method,
        url: &Url,
        complete: impl FnOnce(RequestBuilder) -> RequestBuilder,
    ) -> Result<Response, Error> {
        let listed = |host: &Host| host.url("http").origin() == url.origin();
        let may_be_plain =
            self.local && is_loopback(url) || self.client.plain_http.iter().any(listed);
        let result = if url.scheme() == "https" || may_be_plain {
            let request = self
                .http
                .request(method, url.clone())
                .timeout(self.patience());
            complete(request)
                .send()
                .map_err(|error| self.explain(peer, &error))
        } else {
            Err(Error::NotHttps(peer))
        };
        if result.is_err() && peer != Peer::Registry {
            // Whoever keeps the firewall needs the name, which the error leaves out.
            (self.client.warn)(&format!("{peer} is {}", url.origin().ascii_serialization()));
        }
        result
    }

    /// A response's body, or `None` if it has more than `most` bytes.
    pub fn body(&self, response: Response, most: usize) -> Result<Option<Vec<u8>>, Error> {
        let most = most as u64;
        if response
            .content_length()
            .is_some_and(|length| length > most)
        {
            return Ok(None);
        }
        let mut body = Vec::new();
        let length = response.take(most.saturating_add(1)).read_to_end(&mut body);
        let length = length.map_err(|_| self.timeout_or(Error::Cut))?;
        Ok((length as u64 <= most).then_some(body))
    }

    fn explain(&self, peer: Peer, error: &reqwest::Error) -> Error {
        match causes(error).find_map(|cause| cause.downcast_ref()) {
            Some(rustls::Error::InvalidCertificate(_)) => Error::Untrusted(peer),
            Some(rustls::Error::InvalidMessage(_)) => Error::NotHttps(peer),
            _ => self.timeout_or(Error::Unreachable(peer)),
        }
    }

    fn timeout_or(&self, other: Error) -> Error {
        if self.patience().is_zero() {
            Error::Timeout(self.client.timeout)
        } else {
            other
        }
    }
}

/// `Retry-After` is a number of seconds or a date (RFC 9110, 10.2.3). One that asks for no wait
/// counts as absent, so that a busy server is never asked in a tight loop.
fn retry_after(response: &Response) -> Option<Duration> {
    let text = response.headers().get(RETRY_AFTER)?.to_str().ok()?;
    let pause = match text.parse() {
        Ok(seconds) => Duration::from_secs(seconds),
        Err(_) => {
            let date = httpdate::parse_http_date(text).ok()?;
            date.duration_since(SystemTime::now()).ok()?
        }
    };
    (!pause.is_zero()).then_some(pause)
}

/// `io::Error::source` skips the error that it wraps.
fn causes<'a>(
    error: &'a (dyn StdError + 'static),
) -> impl Iterator<Item = &'a (dyn StdError + 'static)> {
    iter::successors(Some(error), |&error| {
        match error.downcast_ref::<io::Error>() {
            Some(wrapper) => wrapper.get_ref().map(|inner| inner as _),
            None => error.source(),
        }
    })
}

fn is_loopback(url: &Url) -> bool {
    url.host().is_some_and(|host| match host {
        url::Host::Domain(name) => name == "localhost",
        url::Host::Ipv4(address) => address.is_loopback(),
        url::Host::Ipv6(address) => address.is_loopback(),
    })
}
